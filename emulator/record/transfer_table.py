"""A row for each transfer of a run."""

import polars as pl

from emulator.engine.emulation import Emulation
from emulator.engine.sockets import UNFINISHED
from emulator.network.units import MS, SECOND

_FIELDS = (
    "number",
    "source",
    "destination",
    "size",
    "delivered",
    "retransmitted",
    "started_at",
    "finished_at",
)


def transfer_table(emulation: Emulation) -> pl.DataFrame:
    workloads, names = emulation.traffic.workloads, [node.name for node in emulation.network.nodes]
    transfers = [transfer for workload in workloads for transfer in workload.transfers]
    columns = {field: [getattr(transfer, field) for transfer in transfers] for field in _FIELDS}
    columns["flow"] = [workload.flow for workload in workloads for _ in workload.transfers]
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.Int64))
    finished_at = pl.when(pl.col("finished_at") != UNFINISHED).then("finished_at")
    return table.select(
        "flow",
        "number",
        *(pl.Series(end, names).gather(table[end]) for end in ("source", "destination")),
        bytes=pl.when(pl.col("size") > 0).then("size"),
        delivered_bytes="delivered",
        retransmitted="retransmitted",
        started_s=pl.col("started_at") / SECOND,
        finished_s=finished_at / SECOND,
        completion_ms=(finished_at - pl.col("started_at")) / MS,
    )
