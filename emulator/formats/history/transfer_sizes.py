"""A table of transfers' sizes: as observed, with counts, or with cumulative shares."""

from dataclasses import replace
from itertools import accumulate

from emulator.errors import InputError, located
from emulator.formats.records import read_records
from emulator.formats.text import TextSource
from emulator.network.limits import MAX_TRANSFER_SIZES, check_count
from emulator.network.units import BYTES, FACTOR

_ROLES = {
    "size": "size,bytes,flow size,transfer size,file size,length",
    "cdf": "cdf,cumulative,cumulative share,cumulative probability,percentile",
    "count": "count,weight,probability,share,frequency,flows,transfers",
}
_AMOUNT = replace(FACTOR, name="share", most="1e18")

# Sizes in bytes, each with the share of transfers that are no larger. It is straight between them.
Cdf = list[tuple[int, float]]


def read_transfer_sizes(source: TextSource) -> tuple[Cdf, list[str]]:
    """With notes."""
    records = read_records(source, _ROLES, [["size"]], "bytes,cdf", "sizes")
    # A published curve often begins at 0 bytes.
    amounts = records.amounts("size", replace(BYTES, least="0"), records.columns["size"].unit_of(BYTES))
    sizes = [max(round(amount), 1) for amount in amounts]
    with located(str(source)):
        check_count(len(set(sizes)), MAX_TRANSFER_SIZES, "different sizes")
    if "cdf" in records.columns:
        points = sorted(set(zip(sizes, records.amounts("cdf", _AMOUNT), strict=True)))
        whole = 100 if points[-1][1] > 2 else 1
        return [(size, share / whole) for size, share in points], records.notes
    weights = records.amounts("count", _AMOUNT) if "count" in records.columns else [1.0] * len(sizes)
    by_size: dict[int, float] = dict.fromkeys(sorted(sizes), 0.0)
    for size, weight in zip(sizes, weights, strict=True):
        by_size[size] += weight
    running = [0.0, *accumulate(by_size.values())]
    if not running[-1]:
        raise InputError("every size has a count of 0", str(source))
    steps = [(size, running[at + top] / running[-1]) for at, size in enumerate(by_size) for top in (0, 1)]
    return steps, records.notes
