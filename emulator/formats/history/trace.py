"""Packet traces: a table with one packet a row, such as Wireshark exports."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from emulator.errors import InputError
from emulator.formats.history.class_column import CLASS_HEADINGS, knowing_classes
from emulator.formats.tables import times
from emulator.formats.tables.columns import ENDS, settled_by
from emulator.formats.tables.records import TIME_PARTS, Records, read_records
from emulator.formats.tables.times import TimeReading, Times
from emulator.formats.tables.unknown_columns import Rules
from emulator.formats.text import TextSource
from emulator.network import units

_EXAMPLE = "time,source,target,size"
_HEADINGS = {
    "source": f"{ENDS['source']},ip.src,ipv6.src,sender$,saddr$,src addr$,source addr$,ws col source$",
    "target": f"{ENDS['target']},ip.dst,ipv6.dst,receiver$,daddr$,dst addr$,dest addr$,ws col destination$",
    "time": f"{times.HEADINGS},sent at,sent,tstamp,arrival time,ws col time",
    **CLASS_HEADINGS,
    **TIME_PARTS,
    "size": "size,bytes,length,len,packet size,packet length,pkt size,pkt len,frame.len,frame length,"
    "wire len,ip.len,total length,octets,ws col length,pkt length,frame size,ip length,total bytes",
    "packets": "packets$,pkts$,packet count$,count$",
}
_RULES = Rules(
    _HEADINGS,
    harmless="port sport dport proto protocol ttl flag dscp tos ack checksum window stream flow delta number",
    # A simulator's trace has a row each time that a packet is queued, sent or received.
    suspect={"event": "event action", "duration": "duration", "direction": "direction dir"},
)
_WITHOUT_SIZES = replace(_RULES, suspect={"size": "size len plen length byte"}, numbers=("size",))


class TraceFile(NamedTuple):
    records: Records
    times: Times
    sizes: list[float] | None


def read_trace(source: TextSource, reading: TimeReading, classes: Collection[str] = ()) -> TraceFile:
    rules = knowing_classes(_RULES, classes)
    records = read_records(source, rules, [[*ENDS, "time"], [*ENDS, "day"]], _EXAMPLE, "packets")
    size = records.columns.get("size")
    if not size:
        records.doubts(_WITHOUT_SIZES)
    for row, count in enumerate(records.cells.get("packets", ())):
        if count != "1":
            line = settled_by(records.columns["packets"].heading, "ignore")
            raise InputError(
                "the row stands for several packets or none, but a trace has a row for each; "
                f"give flow records as a `matrix`, or pass over the count with {line}",
                records.where(row),
            )
    sizes = records.amounts("size", units.SIZE, size.unit) if size else None
    return TraceFile(records, records.times("time", reading), sizes)
