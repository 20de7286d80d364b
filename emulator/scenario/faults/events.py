"""The `events` section: one class per verb, which turns itself into timed changes."""

import random
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from emulator.errors import InputError, quoted, unknown
from emulator.network.limits import MAX_CHANGES, check_count
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import Direction
from emulator.scenario import fields
from emulator.scenario.faults import changes
from emulator.scenario.faults.changes import OWN, PERMANENT, Change, Fault, Incident, Lift, LinkFailure
from emulator.scenario.fields import LinkRef, MeanTime, Name, Names, Period, Time
from emulator.scenario.names import LinkName, NetworkNames
from emulator.scenario.topology.spec import LinkSpec, scaled_bandwidths

_OneWay = Annotated[
    bool, Field(description="affects only the direction in which the pair or link is written")
]
_Silent = Annotated[bool, Field(description="sends the routers no signal")]


@dataclass(frozen=True)
class Setting:
    """What an event is worked out against."""

    names: NetworkNames
    end: int
    rank: int
    rng: random.Random
    # The scopes of the partitions so far.
    partitions: set[str]

    def cut(self, links: LinkName, one_way: bool, silent: bool) -> LinkFailure:
        names = self.names
        nodes = tuple(names.nodes_in(links))
        return LinkFailure(self.rank, names.directions(links, one_way), names.scope(links), silent, nodes)


class Event(StrictModel):
    """Every event has a time and one verb. LINKS is a pair such as `[A, B]`, a link's id or a group."""

    at: Time = Field(description="when it happens")
    label: Name | None = Field(None, description="shown with its losses, such as a ticket's ID")

    @abstractmethod
    def incidents(self, setting: Setting) -> Iterator[Incident]: ...

    def scaled(self, scale: float) -> Self:
        """With any bandwidth that it states multiplied by `topology.scale_bandwidth`."""
        return self

    def _once(self, kind: str, target: LinkName | list[str], change: Change) -> Incident:
        return Incident(self.at, kind, _shown(target), [(self.at, change)])


class PassingEvent(Event):
    lasts: Period | None = Field(None, alias="for", description="undoes this one fault after that time")

    def _and_undo(
        self, kinds: tuple[str, str], target: LinkName | list[str], fault: Fault
    ) -> Iterator[Incident]:
        yield self._once(kinds[0], target, fault)
        if self.lasts is not None:
            undone_at = self.at + self.lasts
            yield Incident(undone_at, kinds[1], _shown(target), [(undone_at, Lift(fault))])


class Outage(PassingEvent):
    permanent: bool = Field(False, description="no later `repair` or `restart` ends it")

    @model_validator(mode="after")
    def _lasts_one_way_or_the_other(self) -> Self:
        if self.permanent and self.lasts is not None:
            raise error_at("for", "a permanent fault takes no `for`")
        return self


class Fail(Outage):
    """Takes links down, and any nodes in their group."""

    fail: LinkRef = Field(description="LINKS")
    one_way: _OneWay = False
    silent: _Silent = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = setting.cut(self.fail, self.one_way, self.silent)
        if self.permanent:
            cut = replace(cut, scope=PERMANENT)
        yield from self._and_undo(("fail", "repair"), self.fail, cut)


class Repair(Event):
    """Ends every fail and degrade of these links, or of this group."""

    repair: LinkRef = Field(description="LINKS")
    one_way: _OneWay = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = setting.cut(self.repair, self.one_way, silent=False)
        yield self._once("repair", self.repair, changes.LinkRepair(cut.directions, cut.scope, cut.nodes))


class Degrade(PassingEvent):
    """Replaces links' settings, with no signal."""

    degrade: LinkRef = Field(description="LINKS")
    one_way: _OneWay = False
    latency: fields.Latency | None = Field(None, description="the new one")
    bandwidth: fields.Bandwidth | None = Field(None, description="the new one")
    loss: fields.Loss | None = Field(None, description="the new one")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.latency is None and self.bandwidth is None and self.loss is None:
            raise InputError("a degrade needs `latency`, `bandwidth` or `loss`")
        return self

    def scaled(self, scale: float) -> Self:
        return self.model_copy(update=scaled_bandwidths(self, scale))

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        directions = setting.names.directions(self.degrade, self.one_way)
        scope = setting.names.scope(self.degrade)
        fault = changes.Degradation(setting.rank, directions, scope, self.latency, self.bandwidth, self.loss)
        yield from self._and_undo(("degrade", "repair"), self.degrade, fault)


class Flap(Event):
    """Fails and repairs links over and over."""

    flap: LinkRef = Field(description="LINKS")
    down: Period = Field(description="how long each outage lasts")
    up: Period = Field(description="the time between them")
    count: int | None = Field(None, ge=1, description="of outages. By default until the end")
    one_way: _OneWay = False
    silent: _Silent = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        cut = setting.cut(self.flap, self.one_way, self.silent)
        starts = range(self.at, max(setting.end, self.at + 1), self.down + self.up)[: self.count]
        check_count(2 * len(starts), MAX_CHANGES, "changes to the network")
        steps: list[tuple[int, Change]] = []
        for start in starts:
            steps += [(start, cut), (start + self.down, Lift(cut))]
        yield Incident(self.at, "flap", _shown(self.flap), steps)


class Crash(Outage):
    """Stops a node and its links. It loses its queues and its router's memory."""

    crash: Name = Field(description="a node")
    silent: _Silent = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        crash = changes.NodeFailure(setting.rank, setting.names.node(self.crash), self.silent, self.permanent)
        yield from self._and_undo(("crash", "restart"), self.crash, crash)


class Restart(Event):
    """Starts a crashed node, or reboots a running one."""

    restart: Name = Field(description="a node")

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        yield self._once("restart", self.restart, changes.NodeRestart(setting.names.node(self.restart)))


class Partition(PassingEvent):
    """Fails the links that join some nodes to the rest."""

    partition: Names = Field(description="a node or a list")
    silent: _Silent = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        border, scope = _border(self.partition, setting.names)
        setting.partitions.add(scope)
        cut = LinkFailure(setting.rank, border, scope, self.silent)
        yield from self._and_undo(("partition", "heal"), self.partition, cut)


class Heal(Event):
    """Ends a partition."""

    heal: Names = Field(description="its nodes")

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        border, scope = _border(self.heal, setting.names)
        if scope not in setting.partitions:
            raise InputError("no earlier partition has just these nodes on one side")
        yield self._once("heal", self.heal, changes.LinkRepair(border, scope))


class SetMetric(PassingEvent):
    """Changes links' IGP metric, which their routers then advertise. Learners go by delay, and ignore it."""

    set_metric: LinkRef = Field(description="LINKS")
    metric: fields.Metric = Field(description="the new one")
    one_way: _OneWay = False

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        directions = setting.names.directions(self.set_metric, self.one_way)
        change = changes.MetricChange(setting.rank, directions, self.metric)
        yield from self._and_undo(("set_metric", "restore_metric"), self.set_metric, change)


class Drain(PassingEvent):
    """Moves traffic off links, or passing traffic off a node, which stay up as a last resort."""

    drain: LinkRef = Field(description="LINKS, or a node")

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        draining = changes.Draining(setting.rank, *_links_or_node(self.drain, setting.names))
        yield from self._and_undo(("drain", "undrain"), self.drain, draining)


class Undrain(Event):
    """Ends every drain of these links, or of this node."""

    undrain: LinkRef = Field(description="LINKS, or a node")

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        undraining = changes.Undraining(*_links_or_node(self.undrain, setting.names))
        yield self._once("undrain", self.undrain, undraining)


class AddLink(Event):
    """Adds a link, which later events can name."""

    add_link: LinkSpec = Field(description="as under `topology.links`")

    def scaled(self, scale: float) -> Self:
        link = self.add_link.model_copy(update=scaled_bandwidths(self.add_link, scale))
        return self.model_copy(update={"add_link": link})

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        link = setting.names.add_link(self.add_link.draft())
        yield self._once("add_link", (self.add_link.source, self.add_link.target), changes.LinkAdded(link))


class RandomFailures(Event):
    """Alternates up and down times that are drawn from exponential distributions."""

    at: Time = Field(0, description="when they begin")
    random_failures: LinkRef = Field(description="LINKS; or `links` or `nodes`, for each to fail on its own")
    mtbf: MeanTime = Field(description="the mean time up")
    mttr: MeanTime = Field(description="the mean time down")
    until: Time | None = Field(None, description="no failure begins after this")
    silent: _Silent = False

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
            nodes = range(len(names.topology.nodes))
            return [changes.NodeFailure(setting.rank, node, self.silent) for node in nodes]
        if everything == "links":
            return [
                LinkFailure(setting.rank, [(link, True), (link, False)], OWN, self.silent)
                for link in range(len(names.links))
            ]
        return [setting.cut(self.random_failures, False, self.silent)]


class ScaleTraffic(Event):
    """Changes the load from now on."""

    scale_traffic: fields.Factor = Field(
        description="every entry but TCP with no rate sends at this multiple of its stated rate"
    )

    def incidents(self, setting: Setting) -> Iterator[Incident]:
        factor = self.scale_traffic
        yield self._once("scale_traffic", f"{factor:g}x", changes.TrafficScaling(factor))


VERBS: dict[str, type[Event]] = {
    "fail": Fail,
    "repair": Repair,
    "degrade": Degrade,
    "flap": Flap,
    "crash": Crash,
    "restart": Restart,
    "partition": Partition,
    "heal": Heal,
    "set_metric": SetMetric,
    "drain": Drain,
    "undrain": Undrain,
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


def _links_or_node(name: LinkName, names: NetworkNames) -> tuple[list[Direction], tuple[int, ...]]:
    if isinstance(name, str) and (node := names.find_node(name)) is not None:
        if names.has_link_or_group(name):
            raise InputError(
                f"{quoted(name)} is both a node and a link; give the link's ends, or a group with the node"
            )
        return [], (node,)
    name = names.link_named(name) if isinstance(name, str) and not names.by_other_name(name) else name
    return names.directions(name), tuple(names.nodes_in(name))


def _border(side: list[str], names: NetworkNames) -> tuple[list[Direction], str]:
    """The links out of these nodes, and a scope that is the same whichever side is named."""
    inside = {names.node(name) for name in side}
    crossing = [i for i, link in enumerate(names.links) if (link.source in inside) != (link.target in inside)]
    if not crossing:
        raise InputError("no link joins these nodes to the rest of the network")
    outside = set(range(len(names.topology.nodes))) - inside
    smaller = min(sorted(inside), sorted(outside), key=lambda nodes: (len(nodes), nodes))
    return [(link, forward) for link in crossing for forward in (True, False)], f"partition {smaller}"


def _shown(target: LinkName | list[str]) -> str | list[str]:
    return target if isinstance(target, str) else list(target)
