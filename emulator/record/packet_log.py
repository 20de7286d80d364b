"""One row per packet, with its path and fate, streamed to disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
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
_SCALARS = [name for name in _SCHEMA if name not in ("path", "links")]
# A packet's source, or a channel that it took. Not the channel's index, which a later link may take over.
_Step = int | ChannelView


class PacketLog:
    def __init__(self, network: NetworkView, path: Path, classes: Sequence[TrafficClass]) -> None:
        self._classes: Sequence[str | None] = [one.name for one in classes] or [None]
        self._network = network
        self._path = path
        self._pieces: list[Path] = []
        self._paths: dict[Packet, list[_Step]] = {}
        # Row after row, in flat lists: polars is slow to take a list for each packet.
        self._cells: list[Any] = []
        self._steps: list[_Step] = []
        # A failed write waits for the end, so that the run still has its summary.
        self._failure: OSError | None = None

    def follow(self, packets: list[Packet]) -> None:
        trace = self.trace
        for packet in packets:
            self._paths[packet] = [packet.source]
            packet.trace = trace

    def trace(self, packet: Packet, channel: int, leaves: int, arrives: int) -> None:
        self._paths[packet].append(self._network.channel_list[channel])

    def write(self, ended: list[PacketRecord]) -> None:
        names, channels = [node.name for node in self._network.nodes], self._network.channel_list
        for record in ended:
            p, place = record.packet, record.place
            whole = p.whole if isinstance(p, LostPart) else p
            self._steps += (self._paths.pop(p) if whole is p else self._paths[whole])[: 1 + p.hops]
            sent = p.flow, whole.number, names[p.source], names[p.destination], p.size, p.sent_at / SECOND
            outcome = record.at / SECOND, FATES[record.fate], p.hops, p.cost / MS
            lost_on = channels[~place].link.id if place < 0 else None
            self._cells += (*sent, *outcome, lost_on, p.weight, self._classes[p.traffic_class])
        if len(self._cells) >= _ROWS_A_FILE * len(_SCALARS):
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._failure:
            raise self._failure
        with parquet_sink(self._path) as sink:
            pl.scan_parquet(self._pieces, glob=False, hive_partitioning=False).sink_parquet(sink)
        for piece in self._pieces:
            piece.unlink()

    def _rows(self) -> pl.DataFrame:
        names = [node.name for node in self._network.nodes]
        places = {step: place for place, step in enumerate(set(self._steps))}
        meanings = [
            (names[step], None) if isinstance(step, int) else (names[step.target], step.link.id)
            for step in places
        ]
        taken = np.fromiter(map(places.__getitem__, self._steps), np.int64)
        routes = (
            pl.DataFrame(meanings, {"path": pl.String, "links": pl.String}, orient="row")[taken]
            .with_columns(packet=pl.col("links").is_null().cum_sum())
            .group_by("packet", maintain_order=True)
            .agg("path", pl.col("links").drop_nulls())
        )
        scalars = (
            pl.Series(name, self._cells[place :: len(_SCALARS)], _SCHEMA[name])
            for place, name in enumerate(_SCALARS)
        )
        return routes.with_columns(scalars).select(*_SCHEMA)

    def _flush(self) -> None:
        self._pieces.append(self._path.with_suffix(f".{len(self._pieces)}"))
        rows = self._rows()
        self._cells, self._steps = [], []
        try:
            if not self._failure:
                with parquet_sink(self._pieces[-1]) as sink:
                    rows.write_parquet(sink)
        except OSError as error:
            self._failure = error
