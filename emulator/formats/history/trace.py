"""Packet traces: a table with one packet a row, such as Wireshark exports."""

from typing import NamedTuple

from emulator.formats import times
from emulator.formats.columns import ENDS
from emulator.formats.records import TIME_PARTS, Records, read_records
from emulator.formats.text import TextSource
from emulator.formats.times import TimeReading, Times
from emulator.network import units

_EXAMPLE = "time,source,target,size"
_HEADINGS = {
    "source": f"{ENDS['source']},ip.src,ipv6.src",
    "target": f"{ENDS['target']},ip.dst,ipv6.dst",
    "time": f"{times.HEADINGS},sent at,sent",
    **TIME_PARTS,
    "size": "size,bytes,length,len,packet size,packet length,pkt size,pkt len,frame.len,ip.len",
}


class TraceFile(NamedTuple):
    records: Records
    times: Times
    sizes: list[float] | None


def read_trace(source: TextSource, reading: TimeReading) -> TraceFile:
    records = read_records(
        source, _HEADINGS, [[*ENDS, when] for when in ("time", "day")], _EXAMPLE, "packets"
    )
    size = records.columns.get("size")
    sizes = records.amounts("size", units.SIZE, size.unit) if size else None
    return TraceFile(records, records.times("time", reading), sizes)
