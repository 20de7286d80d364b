"""A row for each transfer of a run."""

import polars as pl

from emulator.engine.traffic.tcp.log import UNFINISHED
from emulator.engine.traffic.tcp.sockets import Workload
from emulator.network.units import MS, SECOND


def transfer_table(workloads: list[Workload], names: list[str]) -> pl.DataFrame:
    logs = [(workload.flow, workload.log.rows()) for workload in workloads]
    table = pl.concat(
        pl.DataFrame({field: rows[field].copy() for field in rows.dtype.names or ()}).with_columns(
            flow=pl.lit(flow, pl.Int64)
        )
        for flow, rows in logs
    )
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
