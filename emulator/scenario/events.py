"""The `events` section: one class per verb, which turns itself into timed changes."""

import random
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from emulator.errors import InputError, quoted, unknown
from emulator.network.limits import MAX_CHANGES, check_count
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import Direction
from emulator.scenario import changes, fields
from emulator.scenario.changes import OWN, Change, Cut, Fault, Incident, Lift
from emulator.scenario.fields import LinkRef, Name, Names, Period, Time
from emulator.scenario.names import LinkName, NetworkNames
from emulator.scenario.topology_spec import LinkSpec

_PARTITION = "partition"


@dataclass(frozen=True)
class Setting:
    """What an event is worked out against."""

    names: NetworkNames
    end: int
    rank: int
    rng: random.Random


class Event(StrictModel):
    at: Time

    @abstractmethod
    def incidents(self, setting: Setting) -> Iterator[Incident]: ...

    def _once(self, kind: str, target: LinkName | list[str], change: Change) -> Incident:
        return Incident(self.at, kind, _shown(target), [(self.at, change)])


class PassingEvent(Event):
    lasts: Period | None = Field(None, alias="for")

    def _and_undo(
        self, kinds: tuple[str, str], target: LinkName | list[str], fault: Fault
    ) -> Iterator[Incident]:
        yield self._once(kinds[0], target, fault)
        if self.lasts is not None:
            undone_at = self.at + self.lasts
            yield Incident(undone_at, kinds[1], _shown(target), [(undone_at, Lift(fault))])


class Fail(PassingEvent):
    fail: LinkRef
    one_way: bool = False
    silent: bool = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = Cut(
            setting.rank,
            setting.names.directions(self.fail, self.one_way),
            setting.names.scope(self.fail),
            self.silent,
        )
        yield from self._and_undo(("fail", "repair"), self.fail, cut)


class Repair(Event):
    repair: LinkRef
    one_way: bool = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        directions = setting.names.directions(self.repair, self.one_way)
        yield self._once("repair", self.repair, changes.Repair(directions, setting.names.scope(self.repair)))


class Degrade(PassingEvent):
    degrade: LinkRef
    one_way: bool = False
    latency: fields.Latency | None = None
    bandwidth: fields.Bandwidth | None = None
    loss: fields.Loss | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.latency is None and self.bandwidth is None and self.loss is None:
            raise InputError("a degrade needs `latency`, `bandwidth` or `loss`")
        return self

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        directions, scope = (
            setting.names.directions(self.degrade, self.one_way),
            setting.names.scope(self.degrade),
        )
        fault = changes.Degrade(setting.rank, directions, scope, self.latency, self.bandwidth, self.loss)
        yield from self._and_undo(("degrade", "repair"), self.degrade, fault)


class Flap(Event):
    flap: LinkRef
    down: Period
    up: Period
    count: int | None = Field(None, ge=1)
    one_way: bool = False
    silent: bool = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = Cut(
            setting.rank,
            setting.names.directions(self.flap, self.one_way),
            setting.names.scope(self.flap),
            self.silent,
        )
        starts = range(self.at, max(setting.end, self.at + 1), self.down + self.up)[: self.count]
        check_count(2 * len(starts), MAX_CHANGES, "changes to the network")
        steps: list[tuple[int, Change]] = []
        for start in starts:
            steps += [(start, cut), (start + self.down, Lift(cut))]
        yield Incident(self.at, "flap", _shown(self.flap), steps)


class Crash(PassingEvent):
    crash: Name
    silent: bool = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        crash = changes.Crash(setting.rank, setting.names.node(self.crash), self.silent)
        yield from self._and_undo(("crash", "restart"), self.crash, crash)


class Restart(Event):
    restart: Name

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        yield self._once("restart", self.restart, changes.Restart(setting.names.node(self.restart)))


class Partition(PassingEvent):
    partition: Names
    silent: bool = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = Cut(setting.rank, _border(self.partition, setting.names), _PARTITION, self.silent)
        yield from self._and_undo(("partition", "heal"), self.partition, cut)


class Heal(Event):
    heal: Names

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        yield self._once("heal", self.heal, changes.Repair(_border(self.heal, setting.names), _PARTITION))


class AddLink(Event):
    add_link: LinkSpec

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        link = setting.names.add_link(self.add_link.draft())
        yield self._once("add_link", (self.add_link.source, self.add_link.target), changes.AddLink(link))


class RandomFailures(Event):
    at: Time = 0
    random_failures: LinkRef
    mtbf: Period
    mttr: Period
    until: Time | None = None
    silent: bool = False

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.until is not None and self.until <= self.at:
            raise error_at("until", "`until` must be later than `at`")
        return self

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        until = min(self.until or setting.end, setting.end)
        faults = self._faults(setting)
        expected = 2 * len(faults) * (until - self.at) / (self.mtbf + self.mttr)
        check_count(expected, MAX_CHANGES, "changes to the network")
        steps: list[tuple[int, Change]] = []
        for fault in faults:
            # A stream each, so that a longer run starts with the same failures.
            rng = random.Random(setting.rng.getrandbits(64))
            now = self.at
            while (now := now + round(rng.expovariate(1 / self.mtbf))) < until:
                steps.append((now, fault))
                now += 1 + round(rng.expovariate(1 / self.mttr))
                steps.append((now, Lift(fault)))
        yield Incident(self.at, "random_failures", _shown(self.random_failures), steps)

    def _faults(self, setting: Setting) -> list[Fault]:
        names = setting.names
        everything = str(self.random_failures).casefold()
        if everything == "nodes":
            return [
                changes.Crash(setting.rank, node, self.silent) for node in range(len(names.topology.nodes))
            ]
        if everything == "links":
            return [
                Cut(setting.rank, [(link, True), (link, False)], OWN, self.silent)
                for link in range(len(names.links))
            ]
        return [
            Cut(
                setting.rank,
                names.directions(self.random_failures),
                names.scope(self.random_failures),
                self.silent,
            )
        ]


class ScaleTraffic(Event):
    scale_traffic: fields.Factor

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        yield self._once(
            "scale_traffic", f"{self.scale_traffic:g}x", changes.ScaleTraffic(self.scale_traffic)
        )


VERBS: dict[str, type[Event]] = {
    "fail": Fail,
    "repair": Repair,
    "degrade": Degrade,
    "flap": Flap,
    "crash": Crash,
    "restart": Restart,
    "partition": Partition,
    "heal": Heal,
    "add_link": AddLink,
    "random_failures": RandomFailures,
    "scale_traffic": ScaleTraffic,
}


def event_by_verb(given: Any) -> Event:
    if not isinstance(given, dict):
        raise InputError(f"expected an event such as {{at: 5s, fail: [A, B]}}, not {quoted(given)}")
    verbs = [verb for key in given if (verb := str(key).casefold()) in VERBS]
    if len(verbs) == 1:
        return VERBS[verbs[0]].model_validate(given)
    if verbs:
        raise InputError(f"an event does one thing, but this has {' and '.join(verbs)}")
    known = {key for event in VERBS.values() for key in event.known_keys()}
    for key in given:
        if str(key).casefold() not in known:
            raise error_at(key, unknown("event", key, VERBS).cause)
    raise InputError(f"the event needs one of {', '.join(VERBS)}")


def _border(side: list[str], names: NetworkNames) -> list[Direction]:
    inside = {names.node(name) for name in side}
    crossing = [i for i, link in enumerate(names.links) if (link.source in inside) != (link.target in inside)]
    if not crossing:
        raise InputError("no link joins these nodes to the rest of the network")
    return [(link, forward) for link in crossing for forward in (True, False)]


def _shown(target: LinkName | list[str]) -> str | list[str]:
    return target if isinstance(target, str) else list(target)
