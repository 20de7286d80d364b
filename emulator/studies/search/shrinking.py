"""Simpler sequences than a given one: fewer events first, then plainer kinds, then rounder times."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from emulator.network.units import NEVER
from emulator.studies.search.sequences import KINDS, Fault, FaultSequence, change_times, in_order, shifted
from emulator.studies.search.space import Space

_PARTS = ("link", "node", "group")


def simpler_than(faults: FaultSequence, space: Space) -> list[FaultSequence]:
    """The likeliest great steps first. Each is strictly simpler, so shrinking comes to an end."""
    present = complexity(faults)
    candidates = [*_shorter(faults, space), *_plainer(faults, space), *_rounder(faults, space)]
    ordered = dict.fromkeys(map(in_order, candidates))
    return [one for one in ordered if one and complexity(one) < present and space.allows(one)]


def complexity(faults: FaultSequence) -> tuple[int, ...]:
    times = [time for fault in faults for time in (fault.at, fault.lasts, fault.up) if time]
    return (
        len(faults),
        len(change_times(faults)) + sum(fault.count for fault in faults),
        sum(KINDS.index(kind) for fault in faults for kind in fault.kinds),
        sum(_PARTS.index(fault.part.kind) for fault in faults),
        sum(len(str(time).strip("0")) for time in times),
        faults[0].at,
        sum(str(time)[0] != "1" for time in times),
    )


def _shorter(faults: FaultSequence, space: Space) -> Iterator[FaultSequence]:
    yield from ((fault,) for fault in faults)
    for _, others in _each(faults):
        yield others
        if others:
            yield shifted(others, faults[0].at - others[0].at)
    # Two faults of one part, as one.
    for first, others in _each(faults):
        for second, rest in _each(others):
            if first.part == second.part and first.at <= second.at:
                end = second.spells[-1][1]
                lasts = None if end == NEVER else end - first.at
                yield *rest, replace(first, lasts=lasts, count=1, up=0)


def _plainer(faults: FaultSequence, space: Space) -> Iterator[FaultSequence]:
    for fault, others in _each(faults):
        for plainer in _plainer_faults(fault, space):
            yield *others, plainer


def _plainer_faults(fault: Fault, space: Space) -> Iterator[Fault]:
    once = replace(fault, count=1, up=0)
    yield replace(once, lasts=None)
    if fault.count > 1:
        spells = fault.spells
        yield from (replace(once, at=start) for start, _ in spells)
        yield replace(once, lasts=spells[-1][1] - fault.at)
        for fewer in range(2, fault.count):
            yield from (replace(fault, count=fewer, at=at) for at in (fault.at, spells[-fewer][0]))
    plain = replace(fault, silent=False, way=None, quality=None)
    if fault.part.kind == "node":
        yield replace(plain, verb="drain")
    else:
        yield replace(plain, verb="fail")
        yield replace(plain, verb="fail", silent=True)
    yield from (replace(fault, silent=False), replace(fault, way=None))
    if fault.part.kind != "link":
        verb = "drain" if fault.verb == "drain" else "fail"
        links = (part for part in space.beside(fault.part) if part.kind == "link")
        yield from (replace(fault, verb=verb, part=part) for part in links)


def _rounder(faults: FaultSequence, space: Space) -> Iterator[FaultSequence]:
    start, first = space.window.start, faults[0].at
    for at in [*_round_from(start), *_rounded(first)]:
        yield shifted(faults, at - first)
    for place, (before, fault) in enumerate(pairwise(faults), 1):
        gaps = [0, *_rounded(fault.at - before.at)]
        for at in [*(before.at + gap for gap in gaps), *_rounded(fault.at)]:
            yield *faults[:place], *shifted(faults[place:], at - fault.at)
            yield *faults[:place], replace(fault, at=at), *faults[place + 1 :]
    for fault, others in _each(faults):
        yield from ((*others, replace(fault, lasts=time)) for time in _rounded(fault.lasts or 0))
        yield from ((*others, replace(fault, up=time)) for time in _rounded(fault.up))


def _each(faults: FaultSequence) -> Iterator[tuple[Fault, FaultSequence]]:
    """With the others."""
    return ((fault, faults[:place] + faults[place + 1 :]) for place, fault in enumerate(faults))


def _rounded(time: int) -> list[int]:
    """Down and up, the roundest first."""
    units = (10**digits for digits in range(len(str(time)), 0, -1))
    near = (whole * unit for unit in units for whole in (time // unit, time // unit + 1))
    return [one for one in near if 0 < one <= 3 * time]


def _round_from(start: int) -> list[int]:
    """The next few round times, as a fault may need some phase of the routers' timers."""
    unit = 10 ** (len(str(start)) - 1)
    first = -(-start // unit) * unit
    return list(range(first, first + 10 * unit, unit))
