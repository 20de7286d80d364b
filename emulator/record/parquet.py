"""A timeline as Parquet files, one per part, with names beside the indexes for whoever analyses them."""

from pathlib import Path

import numpy as np
import polars as pl

from emulator.formats.writing import parquet_sink
from emulator.network.topology import ANY_SATELLITE
from emulator.network.units import SECOND
from emulator.record.frames import DROP_REASONS, OPTIONAL_COLUMNS, OPTIONAL_PARTS, PARTS, Frame, Rows
from emulator.record.outline import Outline
from emulator.record.timeline import MOST_BYTES, MOST_FRAMES, MOST_REGULAR_FRAMES, Timeline

# Several times what a timeline holds.
_MOST_ROWS = 100_000_000


def write_timeline(timeline: Timeline, outline: Outline, folder: Path) -> None:
    frames = [*timeline.frames, *filter(None, [timeline.run_out])]
    starts, ends = np.array([(frame.start, frame.end) for frame in frames]).T
    for name, part in PARTS.items():
        pieces = [frame.part(name) for frame in frames]
        numbers = np.repeat(np.arange(len(frames), dtype=np.int32), [len(piece) for piece in pieces])
        rows = np.frombuffer(b"".join(piece.tobytes() for piece in pieces), part.dtype)
        columns = {column: rows[column].copy() for column in part.dtype.names or ()}
        table = pl.DataFrame({"frame": numbers, "time_s": ends[numbers] / SECOND, **columns})
        if name == "series":
            for key in ("delay_ms", "cost_ms", "hops"):
                mean = pl.col(f"{key}_sum") / pl.col("delivered")
                table = table.with_columns(mean.fill_nan(None).alias(key))
            table = table.with_columns(start_ns=starts, end_ns=ends)
        if name == "classes":
            delivered, dropped = pl.col("delivered"), pl.col("dropped")
            figures = {
                "loss": dropped / (delivered + dropped),
                "delay_ms": pl.col("delay_ms_sum") / delivered,
            }
            table = table.with_columns(one.fill_nan(None).alias(key) for key, one in figures.items())
        if name == "links":
            seconds = pl.Series((ends - starts)[numbers] / SECOND)
            table = table.with_columns(utilisation=pl.when(seconds > 0).then(pl.col("offered_s") / seconds))
        with parquet_sink(folder / f"{name}.parquet") as sink:
            _with_names(table, outline).write_parquet(sink)


def read_timeline(folder: Path, outline: Outline) -> Timeline:
    """Raises ValueError if the tables do not fit together."""
    bounds = _read(folder / "series.parquet", ["start_ns", "end_ns"], 3 * MOST_REGULAR_FRAMES).rows()
    if not bounds:
        raise ValueError("series.parquet has no rows")
    frames = [Frame(int(start), int(end), {}) for start, end in bounds]
    for name, part in PARTS.items():
        if name in OPTIONAL_PARTS and not (folder / f"{name}.parquet").exists():
            continue
        columns = list(part.dtype.names or ())
        table = _read(folder / f"{name}.parquet", ["frame", *columns], _MOST_ROWS)
        rows = part.rows(*(table[column].to_numpy() for column in columns))
        _check_indexes(name, rows, outline)
        cuts = np.searchsorted(table["frame"].to_numpy(), range(1, len(frames)))
        for frame, piece in zip(frames, np.split(rows, cuts), strict=True):
            if len(piece):
                frame.parts[name] = piece
    if any(len(frame.part("series")) != 1 for frame in frames):
        raise ValueError("series.parquet must have one row a frame")
    if any(len(frame.part("classes")) != len(outline.classes) for frame in frames):
        raise ValueError("classes.parquet must have one row a frame for each class")
    run_out = frames.pop() if len(frames) > 1 and frames[-1].start / SECOND >= outline.duration_s else None
    timeline = Timeline(frames)
    timeline.shrink(MOST_FRAMES, MOST_BYTES)
    timeline.run_out = run_out
    return timeline


def _read(path: Path, columns: list[str], most_rows: int) -> pl.DataFrame:
    try:
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        if table.select(pl.len()).collect().item() > most_rows:
            raise ValueError(f"{path.name} is past the limit of {most_rows:,} rows")
        present = table.collect_schema().names()
        absent = {name: pl.lit(value) for name, value in OPTIONAL_COLUMNS.items() if name not in present}
        return table.with_columns(**absent).select(columns).collect()
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{path.name}: {str(error).splitlines()[0]}") from None


def _check_indexes(name: str, rows: Rows, outline: Outline) -> None:
    counts = {
        "node": len(outline.nodes),
        "destination": outline.endpoints,
        "target": len(outline.nodes),
        "traffic_class": len(outline.classes),
        "channel": 2 * len(outline.links),
    }
    for column, count in counts.items():
        if column in (rows.dtype.names or ()) and (rows[column] >= count).any():
            raise ValueError(f"{name}.parquet names a {column} that is not there")


def _with_names(table: pl.DataFrame, outline: Outline) -> pl.DataFrame:
    nodes = [node.name for node in outline.nodes]
    ends = [
        name
        for link in outline.links
        for name in (nodes[link.source], ANY_SATELLITE if link.is_terminal else nodes[link.target])
    ]
    lookups = {
        "node_name": ("node", nodes),
        "destination_name": ("destination", nodes),
        "target_name": ("target", nodes),
        "link": ("channel", [link.id for link in outline.links for _ in range(2)]),
        "from": ("channel", ends),
        "to": ("channel", [ends[channel ^ 1] for channel in range(len(ends))]),
        "class": ("traffic_class", outline.classes),
        "reason_name": ("reason", DROP_REASONS),
    }
    # The extra last entry is what an index of -1 finds.
    return table.with_columns(
        pl.Series(name, [*names, None], pl.String).gather(table[column].cast(pl.Int64))
        for name, (column, names) in lookups.items()
        if column in table.columns
    )
