"""Changes to a running plan. Each is made to its scenario, so running that again gives the same result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from emulator.errors import InputError
from emulator.scenario.document import NOWHERE
from emulator.scenario.expect import Expectation, as_section, expectation, with_loopholes_closed
from emulator.scenario.faults.events import VERBS, AddLink, Event, event_by_verb
from emulator.scenario.fields import Nanoseconds
from emulator.scenario.names import network_names
from emulator.scenario.notes import Notes
from emulator.scenario.plan import Plan, make_plan
from emulator.scenario.planning import forecast_rates
from emulator.scenario.traffic.kinds import OPTIONAL_FIGURES
from emulator.scenario.traffic.spec import Flow

_OF_A_FLOW = ("rate", "bytes", "traffic_class")
_FIGURES_OF_TRAFFIC = ("sent", "delivered", "loss", "hops", "cost_ms", "delay_ms", "stretch")


def with_event(plan: Plan, event: dict[str, Any], at: int) -> Plan:
    """With `one_way: back`, a link's id means the direction against which it is written."""
    if event.get("one_way") == "back":
        turned = {verb: _way_back(plan, str(event[verb])) for verb in VERBS.keys() & event.keys()}
        event = {**event, **turned, "one_way": True}
    checked = NOWHERE.check(event_by_verb, {**event, "at": Nanoseconds(at)})
    return _amended(plan, events=[*plan.scenario.events, checked])


def _way_back(plan: Plan, link: str) -> str:
    names = network_names(plan.scenario.topology, plan.topology)
    for event in sorted(plan.scenario.events, key=lambda one: one.at):
        if isinstance(event, AddLink):
            names.add_link(event.add_link.draft())
    (index, forward), *others = names.members(link)
    if others or not (name := names.own_name((index, not forward))):
        raise InputError(f"the way back over {link} has no name of its own; give the link a `reverse_id`")
    return name


def with_events(plan: Plan, events: Iterable[dict[str, Any]], duration: int, warmup: int) -> Plan:
    """Each has its own time. The run must be long enough for the scenario's own."""
    added = [NOWHERE.check(event_by_verb, event) for event in events]
    return _amended(plan, events=[*plan.scenario.events, *added], duration=duration, warmup=warmup)


def with_only_events(plan: Plan, events: list[Event]) -> Plan:
    return _amended(plan, events=events)


def with_gates(plan: Plan, gates: Iterable[tuple[str, str]]) -> Plan:
    """In place of its expectations. Each is a figure that the summary has, and a condition."""
    expectations = [expectation(figure, condition, {figure}) for figure, condition in gates]
    return _expecting(plan, with_loopholes_closed(expectations))


def without_traffic(plan: Plan) -> Plan:
    return _amended(plan, traffic=[])


def with_flow(plan: Plan, flow: dict[str, Any], start: int) -> Plan:
    checked = NOWHERE.validate(Flow, {**flow, "pattern": "flow", "start": Nanoseconds(start)})
    amended = _amended(plan, traffic=[*plan.scenario.traffic, checked])
    new = amended.demands[-1]
    # A transfer of a set size ends by itself, so another like it is no slip.
    for one in (amended.demands[flow] for flow in plan.flows if not new.ends_by_itself):
        is_alike = all(getattr(one.traffic, key) == getattr(new.traffic, key) for key in _OF_A_FLOW)
        if is_alike and one.pairs == new.pairs and one.traffic.start <= start < one.stop:
            raise InputError("that flow is already running; stop it, or give this one another rate")
    return amended


def with_flow_stopped(plan: Plan, number: object, at: int) -> Plan:
    """`number` counts the named flows from 0."""
    flow = next((flow for place, flow in enumerate(plan.flows) if place == number), None)
    if flow is None or not plan.demands[flow].traffic.start < at < plan.demands[flow].stop:
        raise InputError("that flow is not running")
    traffic = list(plan.scenario.traffic)
    traffic[flow] = traffic[flow].model_copy(update={"stop": at})
    return _amended(plan, traffic=traffic)


def with_seed(plan: Plan, seed: int) -> Plan:
    """On the same network, even if that was generated."""
    return _amended(plan, seed=seed)


def with_cold_start(plan: Plan) -> Plan:
    return _amended(plan, cold_start=True)


def without_skipping(plan: Plan) -> Plan:
    """For a run in which an agent or a program may act at any time."""
    return _amended(plan, skip_quiet=False) if plan.skips_quiet else plan


def with_duration(plan: Plan, duration: int) -> Plan:
    """An entry that would start later keeps its place, since entries draw their packets by position."""
    scenario = plan.scenario
    events = [event for event in scenario.events if event.at <= duration]
    return _amended(plan, duration=duration, warmup=min(scenario.warmup, duration - 1), events=events)


def with_failures(plan: Plan, failures: Sequence[tuple[str, str]], at: int) -> Plan:
    """Each `fail` or `crash` and its target, for good. Loss and delay are judged from then on."""
    for verb, target in failures:
        plan = with_event(plan, {verb: target, "permanent": True}, at)
    # No routing can save a dead node's own traffic, so counting it would fail every node.
    names = network_names(plan.scenario.topology, plan.topology)
    groups = (target for verb, target in failures if verb == "fail" and target in names.groups)
    grouped = (node for group in groups for node in names.nodes_in(group))
    crashed = [target for verb, target in failures if verb == "crash"]
    plan = without_traffic_of(plan, [*crashed, *map(names.node_name, grouped)])
    return replace(plan, judged_from=at)


def within(plan: Plan, start: int, end: int) -> Plan:
    """Judged from `start`, or from a later failure, and over before anything that happens at `end`."""
    shortened = with_duration(plan, end - 1) if end < plan.scenario.duration else plan
    return replace(shortened, judged_from=max(plan.judged_from, start))


def without_traffic_of(plan: Plan, nodes: list[str]) -> Plan:
    """Expectations on the traffic that this silences go too."""
    if not nodes:
        return plan
    traffic = [one.model_copy(update={"without": [*one.without, *nodes]}) for one in plan.scenario.traffic]
    amended = _amended(plan, traffic=traffic)
    flows = [amended.demands[flow] for flow in amended.flows]
    silent = tuple(f"flows.{index}." for index, demand in enumerate(flows) if not demand.sends)
    before, after = ({one.traffic_class for one in some.demands if one.sends} for some in (plan, amended))
    silent += tuple(f"classes.{one.name}." for at, one in enumerate(plan.classes) if at in before - after)
    if before and not after:
        silent += (*_FIGURES_OF_TRAFFIC, *OPTIONAL_FIGURES)
    kept = [one for one in amended.expectations if not one.figure.startswith(silent)]
    return _amended(replace(amended, expectations=kept))


def _forecasts(plan: Plan) -> list[float]:
    """The bit/s of each traffic entry that the routers are told of."""
    return forecast_rates(plan) if plan.router.kind.sees_demands else [0.0] * len(plan.demands)


def _kept_forecasts(amended: Plan, before: Plan) -> dict[str, Any]:
    """The routers could not foresee a change, so a second run must not tell them of it."""
    known, now = _forecasts(before), _forecasts(amended)
    known = [*known, *[0.0] * len(now)][: len(now)]
    if known == now:
        return {}
    entries = zip(amended.scenario.traffic, known, now, strict=True)
    traffic = [one if old == new else one.model_copy(update={"forecast": old}) for one, old, new in entries]
    return {"traffic": traffic}


def _amended(plan: Plan, **changes: Any) -> Plan:
    scenario = plan.scenario.model_copy(update={**changes, "expect": {}})
    amended = make_plan(scenario, plan.topology, plan.router, NOWHERE, Notes(plan.notes))
    skips_quiet = changes.get("skip_quiet", plan.skips_quiet)
    # What was chosen automatically stays as it was when the run began.
    kept = _kept_forecasts(amended, plan)
    if (amended.sampling, amended.skips_quiet) != (plan.sampling, skips_quiet):
        kept |= {"sampling": plan.sampling, "skip_quiet": skips_quiet}
    if kept:
        scenario = scenario.model_copy(update=kept)
        amended = make_plan(scenario, plan.topology, plan.router, NOWHERE, Notes(plan.notes))

    # An expectation on an event follows it to its new place in the list, or goes with it.
    names = [(one.at, one.kind, one.target) for one in amended.incidents]
    expectations = []
    for one in plan.expectations:
        section, *rest = one.figure.split(".")
        if section == "events":
            incident = plan.incidents[int(rest[0])]
            if (name := (incident.at, incident.kind, incident.target)) not in names:
                continue
            one = replace(one, figure=f"events.{names.index(name)}.{rest[1]}")
        expectations.append(one)
    return _expecting(amended, expectations)


def _expecting(plan: Plan, expectations: list[Expectation]) -> Plan:
    scenario = plan.scenario.model_copy(update={"expect": as_section(expectations)})
    return replace(plan, scenario=scenario, expectations=expectations)
