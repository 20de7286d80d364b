"""Sequences of faults, and the events that they stand for. Times are in whole ms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from emulator.network.units import MS, NEVER, time_text
from emulator.scenario.names import LinkName

KINDS = ("cuts", "drains", "crashes", "one-way", "silent", "degrades", "flaps")


@dataclass(frozen=True)
class NetworkPart:
    """A link, a node or a risk group. Events name it by `targets`, and one direction by one of `ways`."""

    kind: str
    label: str
    targets: tuple[LinkName, ...]
    ways: tuple[LinkName, ...]
    links: tuple[int, ...]
    nodes: tuple[int, ...]


@dataclass(frozen=True)
class Fault:
    """It has `count` spells, each of which `lasts`, with `up` between. One with no `lasts` never ends."""

    at: int
    verb: str
    part: NetworkPart
    lasts: int | None = None
    silent: bool = False
    way: LinkName | None = None
    count: int = 1
    up: int = 0
    # What a degrade sets.
    quality: tuple[str, float] | None = None

    @property
    def kinds(self) -> list[str]:
        """A cut that is silent or one-way is of that kind alone."""
        manner = ["silent"] * self.silent + ["one-way"] * (self.way is not None)
        if self.verb in ("fail", "partition"):
            return ["flaps", *manner] if self.count > 1 else manner or ["cuts"]
        return [{"crash": "crashes", "drain": "drains", "degrade": "degrades"}[self.verb], *manner]

    @property
    def crashes(self) -> tuple[int, ...]:
        """These nodes."""
        return self.part.nodes if self.verb in ("fail", "crash") else ()

    @property
    def is_signalled(self) -> bool:
        return not self.silent and self.verb != "degrade"

    @property
    def spells(self) -> list[tuple[int, int]]:
        if self.lasts is None:
            return [(self.at, NEVER)]
        period = self.lasts + self.up
        return [
            (start, start + self.lasts) for start in range(self.at, self.at + self.count * period, period)
        ]

    def events(self) -> Iterator[dict[str, Any]]:
        """As in a scenario."""
        details: dict[str, Any] = {}
        if self.lasts and self.count > 1:
            details = {"down": _written(self.lasts), "up": _written(self.up), "count": self.count}
        elif self.lasts:
            details = {"for": _written(self.lasts)}
        if self.quality:
            setting, value = self.quality
            details[setting] = _written(round(value)) if setting == "latency" else value
        details |= {key: True for key, is_so in (("one_way", self.way), ("silent", self.silent)) if is_so}
        for target in (self.way,) if self.way else self.part.targets:
            named = target if isinstance(target, str) else list(target)
            yield {"at": _written(self.at), "flap" if self.count > 1 else self.verb: named, **details}


# In the order in which they begin.
FaultSequence = tuple[Fault, ...]


def in_order(faults: Iterable[Fault]) -> FaultSequence:
    return tuple(sorted(faults, key=lambda fault: fault.at))


def shifted(faults: Iterable[Fault], by: int) -> FaultSequence:
    return tuple(replace(fault, at=fault.at + by) for fault in faults)


def up_to(faults: FaultSequence, time: int) -> FaultSequence:
    """With no change after this time, so that whatever is in force then stays so."""
    kept = []
    for fault in faults:
        spells = [spell for spell in fault.spells if spell[0] <= time]
        if ended := sum(end <= time for _, end in spells):
            kept.append(replace(fault, count=ended, up=fault.up * (ended > 1)))
        if len(spells) > ended:
            kept.append(replace(fault, at=spells[-1][0], lasts=None, count=1, up=0))
    return in_order(kept)


def change_times(faults: Iterable[Fault]) -> list[int]:
    return sorted({at for fault in faults for spell in fault.spells for at in spell} - {NEVER})


def events_of(faults: FaultSequence) -> list[dict[str, Any]]:
    return [event for fault in faults for event in fault.events()]


def _written(time: int) -> str:
    return time_text(time * MS)
