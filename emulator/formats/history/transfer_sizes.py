"""A table of transfers' sizes: as observed, with counts, or with cumulative shares."""

from itertools import accumulate, pairwise

from emulator.errors import InputError, located, quoted
from emulator.formats.history.size_columns import (
    AMOUNT,
    PACKET_BYTES,
    SIZE,
    TRACING_ERROR,
    is_a_curve,
    read_size_columns,
    rises_to_whole,
)
from emulator.formats.tables.columns import settled_by
from emulator.formats.tables.records import Records
from emulator.formats.tables.unknown_columns import has_word
from emulator.formats.text import TextSource
from emulator.network.limits import MAX_TRANSFER_SIZES, check_count

# Sizes in bytes, each with the share of transfers that are no larger. It is straight between them.
Cdf = list[tuple[int, float]]


def read_transfer_sizes(source: TextSource) -> tuple[Cdf, list[str]]:
    """With notes."""
    cdf = _cdf(records := read_size_columns(source))
    if cdf[-1][1]:
        records.note(f"the mean size is {mean_size(cdf):,.0f} bytes")
    return cdf, records.notes


def mean_size(cdf: Cdf) -> float:
    between = ((size + larger) / 2 * (more - share) for (size, share), (larger, more) in pairwise(cdf))
    return (cdf[0][0] * cdf[0][1] + sum(between)) / cdf[-1][1]


def _cdf(records: Records) -> Cdf:
    source = records.source
    sizes = _sizes(records, "size" if "size" in records.columns else "packets")
    with located(str(source)):
        check_count(len(set(sizes)), MAX_TRANSFER_SIZES, "different sizes")
    role = next((role for role in ("cdf", "ccdf", "count", "share") if role in records.columns), None)
    weights = records.amounts(role, AMOUNT) if role else [1.0] * len(sizes)
    if role in ("cdf", "ccdf") and has_word(records.columns[role].unit, "byte volume"):
        cause = f"{quoted(records.columns[role].heading)} is a share of the bytes, not the share of transfers"
        raise InputError(cause, records.header)
    if role == "ccdf":
        whole = 100 if max(weights) > 2 else 1
        role, weights = "cdf", [max(whole - weight, 0) for weight in weights]
    by_rising_size = [weight for _, weight in sorted(zip(sizes, weights, strict=True))]
    # Counts that rise to 100 may be just that, but none rise to 1 by fractions.
    may_be_cumulative = role == "share" or any(0 < weight < 1 for weight in weights)
    if role == "cdf" or (may_be_cumulative and rises_to_whole(by_rising_size)):
        points = sorted(set(zip(sizes, weights, strict=True)))
        # The first bin begins at its least size.
        first = [(min(least), 0.0)] if (least := _least_sizes(records, sizes)) else []
        return _as_shares(first + points, records)
    if role == "share" and is_a_curve(by_rising_size):
        heading = records.columns[role].heading
        cause = f"{quoted(heading)} adds up to more than the whole, but does not rise to it"
        advice = f"if it is the share of larger transfers, say {settled_by(heading, 'ccdf')}"
        raise InputError(f"{cause}; {advice}", records.header)
    by_size: dict[int, float] = dict.fromkeys(sorted(sizes), 0.0)
    for size, weight in zip(sizes, weights, strict=True):
        by_size[size] += weight
    running = [0.0, *accumulate(by_size.values())]
    if not running[-1]:
        raise InputError("every size has a count of 0", str(source))
    least_of = dict(zip(sizes, _least_sizes(records, sizes) or sizes, strict=True))
    return [
        (edge, running[at + top] / running[-1])
        for at, size in enumerate(by_size)
        for top, edge in enumerate((least_of[size], size))
    ]


def _least_sizes(records: Records, sizes: list[int]) -> list[int]:
    """Empty unless the rows are bins, of which `sizes` are the tops."""
    columns = records.columns
    if "least size" not in columns or "greatest size" in columns:
        return []
    least = _sizes(records, "least size")
    edges = [edge for pair in sorted(set(zip(least, sizes, strict=True))) for edge in pair]
    if edges != sorted(edges):
        advice = f"mend them, or pass over it with {settled_by(columns['least size'].heading, 'ignore')}"
        cause = f"the ranges that begin at {quoted(columns['least size'].heading)} overlap"
        raise InputError(f"{cause}; {advice}", records.header)
    return least


def _as_shares(points: Cdf, records: Records) -> Cdf:
    whole = 100 if (last := points[-1][1]) > 2 else 1
    if 1e-3 < abs(last / whole - 1) <= TRACING_ERROR:
        records.note(f"the curve ends at {last:g}, which counts as {whole}")
        points = [(size, whole if share == last else min(share, whole)) for size, share in points]
    return [(size, share / whole) for size, share in points]


def _sizes(records: Records, role: str) -> list[int]:
    unit = "packets" if role == "packets" else records.columns[role].unit_of(SIZE)
    if role == "least size":
        unit = unit or records.columns.get("size", records.columns[role]).unit_of(SIZE)
    elif unit.casefold() in ("packets", "pkts"):
        records.note(f"a packet counts as {PACKET_BYTES:,} bytes")
    return [max(round(amount), 1) for amount in records.amounts(role, SIZE, unit)]
