"""A table of transfers' sizes: as observed, with counts, or with cumulative shares."""

from itertools import accumulate

from emulator.errors import InputError, located, quoted
from emulator.formats.history.size_columns import (
    AMOUNT,
    PACKET_BYTES,
    SIZE,
    read_size_columns,
    rises_to_whole,
)
from emulator.formats.records import Records
from emulator.formats.text import TextSource, name_of
from emulator.formats.unknown_columns import has_word
from emulator.network.limits import MAX_TRANSFER_SIZES, check_count

# Sizes in bytes, each with the share of transfers that are no larger. It is straight between them.
Cdf = list[tuple[int, float]]


def read_transfer_sizes(source: TextSource) -> tuple[Cdf, list[str]]:
    """With notes."""
    records = read_size_columns(source)
    sizes = [max(round(amount), 1) for amount in _sizes(records)]
    with located(str(source)):
        check_count(len(set(sizes)), MAX_TRANSFER_SIZES, "different sizes")
    role = next((role for role in ("cdf", "count", "share") if role in records.columns), None)
    weights = records.amounts(role, AMOUNT) if role else [1.0] * len(sizes)
    if role == "cdf" and has_word(records.columns[role].unit, "byte volume"):
        cause = f"{quoted(records.columns[role].heading)} is a share of the bytes, not the share of transfers"
        raise InputError(cause, f"{source}:{records.header_line}")
    by_rising_size = [weight for _, weight in sorted(zip(sizes, weights, strict=True))]
    # Counts that rise to 100 may be just that, but none rise to 1 by fractions.
    may_be_cumulative = role == "share" or any(0 < weight < 1 for weight in weights)
    if role == "cdf" or (may_be_cumulative and rises_to_whole(by_rising_size)):
        points = sorted(set(zip(sizes, weights, strict=True)))
        whole = 100 if points[-1][1] > 2 else 1
        return [(size, share / whole) for size, share in points], records.notes
    by_size: dict[int, float] = dict.fromkeys(sorted(sizes), 0.0)
    for size, weight in zip(sizes, weights, strict=True):
        by_size[size] += weight
    running = [0.0, *accumulate(by_size.values())]
    if not running[-1]:
        raise InputError("every size has a count of 0", str(source))
    steps = [(size, running[at + top] / running[-1]) for at, size in enumerate(by_size) for top in (0, 1)]
    return steps, records.notes


def _sizes(records: Records) -> list[float]:
    column = records.columns.get("size")
    unit = column.unit_of(SIZE) if column else "packets"
    if unit.casefold() in ("packets", "pkts"):
        records.notes.append(f"{name_of(records.source)}: a packet counts as {PACKET_BYTES:,} bytes")
    return records.amounts("size" if column else "packets", SIZE, unit)
