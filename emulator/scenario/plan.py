"""A scenario with every name looked up and every check passed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from emulator.errors import Caveat, InputError, located
from emulator.formats.learned_tables import Tables
from emulator.formats.yaml_reader import KeyPath
from emulator.network.limits import MAX_CHANGES, check_count
from emulator.network.streams import stream
from emulator.network.topology import Link, Topology, TrafficClass
from emulator.network.units import SECOND
from emulator.routers.interface import Router, handed_to
from emulator.routers.processes import Blueprint, is_real
from emulator.scenario.document import Document
from emulator.scenario.expect import Expectation, expectation, figures, with_loopholes_closed
from emulator.scenario.faults.changes import Incident, LinkAdded, TrafficScaling
from emulator.scenario.faults.events import AddLink, SetMetric, Setting
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.names import NetworkNames, network_names
from emulator.scenario.notes import Notes
from emulator.scenario.schema import Scenario
from emulator.scenario.topology.kinds import source_of
from emulator.scenario.traffic.classes import place_of
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.disciplines import never_sampled, rough_waits
from emulator.scenario.traffic.kinds import kind_of
from emulator.scenario.traffic.pairs import Pair
from emulator.scenario.traffic.sampling import chosen_sampling, sampling_caveats, skips_quiet_time

_LEAST_MAX_HOPS = 100
_NOTICEABLE_SPREAD = 0.001


@dataclass(frozen=True)
class RouterChoice:
    name: str
    kind: type[Router]
    settings: Router.Settings
    # The hash of a user's router, which a record cannot hold but can recognise. None for a built-in one.
    sha256: str | None = None
    tables: Tables | None = None
    is_training: bool = False

    @property
    def handed(self) -> list[str]:
        return handed_to(self.kind)

    @property
    def is_real(self) -> bool:
        return is_real(self.kind)


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    topology: Topology
    router: RouterChoice
    demands: list[Demand]
    incidents: list[Incident]
    expectations: list[Expectation]
    notes: tuple[str, ...]
    sampling: int
    skips_quiet: bool
    # Loss and delay leave out the packets that ended before this, as a what-if's do before its failure.
    judged_from: int = 0
    # The highest priority first.
    classes: tuple[TrafficClass, ...] = ()

    @property
    def flows(self) -> dict[int, Pair]:
        """The named flows, by their place among the demands."""
        return _flows(self.demands)

    @property
    def every_link(self) -> list[Link]:
        """With those that events add."""
        timed = (change for incident in self.incidents for _, change in incident.changes)
        return [*self.topology.links, *(one.link for one in timed if isinstance(one, LinkAdded))]

    @property
    def blueprint(self) -> Blueprint:
        metrics = [event.metric for event in self.scenario.events if isinstance(event, SetMetric)]
        return Blueprint(self.topology, self.every_link, metrics)

    @property
    def traffic_factors(self) -> dict[int, float]:
        """From each of these times on, in order, the rates are so many times the scenario's."""
        changes = in_time_order(self.incidents)
        return {0: 1.0} | {at: one.factor for at, _, one in changes if isinstance(one, TrafficScaling)}

    @property
    def slas(self) -> dict[Pair, float]:
        """The most delay in ns, for the pairs that have one. Of several, the strictest counts."""
        return strictest_slas(self.demands)

    @property
    def noticeable_spread(self) -> float:
        """Waits that vary by less than this share of the delay are taken as their mean, which is quicker."""
        return 0.0 if self.judges_delay else _NOTICEABLE_SPREAD

    @cached_property
    def judges_delay(self) -> bool:
        return _judges_delay(self.demands, self.expectations)

    def expects(self, figure: str) -> bool:
        return any(one.figure == figure for one in self.expectations)

    @property
    def reroutes_only_for_events(self) -> bool:
        return self.router.kind.follows_metrics and not self.topology.moving_links

    @property
    def has_metrics(self) -> bool:
        is_set = any(isinstance(event, SetMetric) for event in self.scenario.events)
        return is_set or links_have_metrics(self.scenario, self.topology)

    @property
    def max_hops(self) -> int:
        """By default, enough for a packet that meets a cut at the end of the longest route to turn back."""
        return self.scenario.max_hops or max(_LEAST_MAX_HOPS, 2 * len(self.topology.nodes))


def strictest_slas(demands: list[Demand]) -> dict[Pair, float]:
    stated = (sla for demand in demands for sla in demand.slas.items())
    return dict(sorted(stated, key=lambda sla: -sla[1]))


def _flows(demands: list[Demand]) -> dict[int, Pair]:
    return {index: one.pairs for index, one in enumerate(demands) if isinstance(one.pairs, Pair)}


def links_have_metrics(scenario: Scenario, topology: Topology) -> bool:
    added = (event.add_link for event in scenario.events if isinstance(event, AddLink))
    return topology.has_metrics or any(link.metric or link.reverse_metric for link in added)


def make_plan(
    scenario: Scenario, topology: Topology, router: RouterChoice, document: Document, notes: Notes
) -> Plan:
    source_of(scenario.topology).check_calendar(topology, scenario.calendar, document)
    names = network_names(scenario.topology, topology, document)
    traffic, demands = [], []
    for index, entry in enumerate(scenario.traffic):
        kind, where = kind_of(entry), document.where(("traffic", index))
        with document.at("traffic", index, "load"):
            traffic.append(kind.with_rate(entry, names))
        with document.at("traffic", index, "class"):
            place = place_of(entry.traffic_class, scenario.classes)
        with located(where):
            demand = kind.of(traffic[index], names, scenario.duration, where)
        demands.append(replace(demand, traffic_class=place))
    scenario = scenario.model_copy(update={"traffic": traffic})
    notes.add(*_shared_slas(demands), *_classless(scenario))
    incidents = _incidents(scenario, names, document)
    classes = tuple(TrafficClass(one.name, one.weight) for one in scenario.classes)
    sampling = chosen_sampling(scenario, demands, router.is_real)
    if (
        sampling > 1
        and not scenario.sampling
        and (cause := never_sampled(topology, demands, incidents, classes))
    ):
        sampling = 1
        notes.add(f"no run of this is sampled, as {cause}")
    notes.add(*sampling_caveats(scenario, demands, sampling, router.kind))
    of_flows = [demands[flow].figures for flow in _flows(demands)]
    valid = figures(len(incidents), of_flows, [one.name for one in classes])
    valid.update(*(demand.figures for demand in demands))
    expectations = []
    for path, condition in _conditions(scenario.expect, ()):
        with document.at("expect", *path):
            expectations.append(expectation(".".join(map(str, path)), condition, valid))
    expectations = with_loopholes_closed(expectations)
    skips_quiet = not router.is_real and skips_quiet_time(scenario, topology, demands, sampling)
    if (sampling > 1 or skips_quiet) and _judges_delay(demands, expectations):
        notes.add(*rough_waits(topology.links, classes))
    return Plan(
        scenario,
        topology,
        router,
        demands,
        incidents,
        expectations,
        tuple(notes),
        sampling,
        skips_quiet,
        classes=classes,
    )


def _classless(scenario: Scenario) -> Iterator[str]:
    if len(scenario.classes) > 1 and any(entry.traffic_class is None for entry in scenario.traffic):
        yield f"traffic that names no class is in the last, {scenario.classes[-1].name}"


def _shared_slas(demands: list[Demand]) -> Iterator[Caveat]:
    own: defaultdict[tuple[int, Pair], set[float | None]] = defaultdict(set)
    for demand in demands:
        for pair in [demand.pairs] if isinstance(demand.pairs, Pair) else demand.slas:
            own[demand.traffic_class, pair].add(demand.slas.get(pair))
    if any(len(slas) > 1 for slas in own.values()):
        yield Caveat(
            "entries between the same two nodes differ in their SLA, and the strictest holds for all"
        )


def _incidents(scenario: Scenario, names: NetworkNames, document: Document) -> list[Incident]:
    incidents = []
    changes, end = 0, scenario.duration
    partitions: set[str] = set()
    seen: Counter[type] = Counter()
    in_order = sorted(enumerate(scenario.events), key=lambda numbered: numbered[1].at)
    for rank, (index, event) in enumerate(in_order):
        with document.at("events", index, "at"):
            check_within(event.at, scenario)
        with document.at("events", index):
            # Numbered within its kind, so that adding a cut does not redraw the random failures.
            seen[type(event)] += 1
            rng = stream(scenario.seed, "event", seen[type(event)])
            for incident in event.incidents(Setting(names, end, rank, rng, partitions)):
                # What would undo a fault at or after the end of the run simply never comes.
                in_time = [(at, change) for at, change in incident.changes if at < end or at == event.at]
                if incident.at < end or incident.at == event.at:
                    incidents.append(replace(incident, changes=in_time, label=event.label))
                changes += len(in_time)
            check_count(changes, MAX_CHANGES, "changes to the network")
    return sorted(incidents, key=lambda incident: incident.at)


def check_within(time: int, scenario: Scenario) -> None:
    if time > scenario.duration:
        raise InputError(
            f"{time / SECOND:g}s is past the end of the run (`duration` is {scenario.duration / SECOND:g}s)"
        )


def _conditions(expect: Mapping[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    for key, value in expect.items():
        if isinstance(value, Mapping):
            yield from _conditions(value, (*path, key))
        else:
            for condition in value if isinstance(value, list) else [value]:
                yield (*path, key), condition


def _judges_delay(demands: list[Demand], expectations: list[Expectation]) -> bool:
    return any(demand.slas for demand in demands) or any("delay_ms" in one.figure for one in expectations)
