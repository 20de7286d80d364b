"""One row per packet, with its path and fate, streamed to disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.views import ChannelView, NetworkView
from emulator.formats.writing import parquet_sink
from emulator.network.packet import FATES, LostPart, Packet
from emulator.network.topology import TrafficClass
from emulator.network.units import MS, SECOND

_ROWS_A_FILE = 50_000
_SCHEMA: dict[str, Any] = {
    "flow": pl.Int32,
    "number": pl.Int64,
    "source": pl.String,
    "destination": pl.String,
    "size": pl.Int32,
    "sent_s": pl.Float64,
    "ended_s": pl.Float64,
    "fate": pl.String,
    "hops": pl.Int32,
    "cost_ms": pl.Float64,
    "path": pl.List(pl.String),
    "links": pl.List(pl.String),
    "lost_on": pl.String,
    "weight": pl.Int64,
    "class": pl.String,
}


class PacketLog:
    def __init__(self, network: NetworkView, path: Path, classes: Sequence[TrafficClass]) -> None:
        self._classes: Sequence[str | None] = [one.name for one in classes] or [None]
        self._network = network
        self._path = path
        self._pieces: list[Path] = []
        self._paths: dict[Packet, list[ChannelView]] = {}
        self._rows: list[tuple[Any, ...]] = []
        # A failed write waits for the end, so that the run still has its summary.
        self._failure: OSError | None = None

    def follow(self, packets: list[Packet]) -> None:
        trace = self.trace
        for packet in packets:
            self._paths[packet] = []
            packet.trace = trace

    def trace(self, packet: Packet, channel: int, leaves: int, arrives: int) -> None:
        self._paths[packet].append(self._network.channel_list[channel])

    def write(self, ended: list[PacketRecord]) -> None:
        names, channels = [node.name for node in self._network.nodes], self._network.channel_list
        for record in ended:
            p, place = record.packet, record.place
            whole = p.whole if isinstance(p, LostPart) else p
            taken = (self._paths.pop(p) if whole is p else self._paths[whole])[: p.hops]
            sent = p.flow, whole.number, names[p.source], names[p.destination], p.size, p.sent_at / SECOND
            outcome = record.at / SECOND, FATES[record.fate], p.hops, p.cost / MS
            path = [names[p.source], *(names[channel.target] for channel in taken)]
            links = [channel.link.id for channel in taken]
            lost_on = channels[~place].link.id if place < 0 else None
            self._rows.append(
                (*sent, *outcome, path, links, lost_on, p.weight, self._classes[p.traffic_class])
            )
        if len(self._rows) >= _ROWS_A_FILE:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._failure:
            raise self._failure
        with parquet_sink(self._path) as sink:
            pl.scan_parquet(self._pieces, glob=False, hive_partitioning=False).sink_parquet(sink)
        for piece in self._pieces:
            piece.unlink()

    def _flush(self) -> None:
        self._pieces.append(self._path.with_suffix(f".{len(self._pieces)}"))
        rows, self._rows = self._rows, []
        try:
            if not self._failure:
                with parquet_sink(self._pieces[-1]) as sink:
                    pl.DataFrame(rows, _SCHEMA, orient="row").write_parquet(sink)
        except OSError as error:
            self._failure = error
