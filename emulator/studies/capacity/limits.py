"""What `capacity` cannot judge, and where its model only comes near to what packets would do."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.network.topology import Link
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.brief import ROOMY_QUEUE
from emulator.planning.situation import Situation
from emulator.routers.protocols.link_state import LinkState
from emulator.scenario.expect import Expectation, as_section
from emulator.scenario.faults.changes import Degradation, LinkFailure, NodeFailure, NodeRestart
from emulator.scenario.faults.events import Drain, RandomFailures
from emulator.scenario.faults.flaps import FREQUENT_FLAPS, NO_FLAPS, flaps_a_second
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.disciplines import named
from emulator.scenario.traffic.packet_limits import check_packet_limits
from emulator.scenario.traffic.spec import MANY_CONVERSATIONS

LOADS = ("utilisation.max", "peak_utilisation.max")
FATES = ("loss", "sla_broken", "delay_ms.mean", "delay_ms.max")
FIGURES = (*LOADS, *FATES, "pairs_cut", "nodes", "links")
_OF_RUNS_ALONE = (
    "detect_after",
    "sampling",
    "skip_quiet",
    "instant_control",
    "by_pair",
    "record_every",
    "tables",
    "frozen",
)
# From a router's learning of a fault until every route has moved.
_REROUTING = 100 * MS
# A roomy queue, at no more than this load, neither drops nor delays to speak of.
_LIGHT_LOAD = 0.5


@dataclass(frozen=True)
class Approximation:
    """Packets may give other `figures`: by any amount, or higher by at most `slack`."""

    cause: str
    figures: tuple[str, ...]
    slack: float | None = None
    advice: str = "`whatif` and `run` can"

    def may_miss(self, gate: Expectation, summaries: list[dict[str, Any]]) -> bool:
        """Whether packets might miss a gate that every case meets."""
        summaries = [summary for summary in summaries if gate.figure not in summary["unjudged"]]
        results = [gate.check(summary) for summary in summaries]
        if plain(gate.figure) not in self.figures or not all(result["ok"] for result in results):
            return False
        return self.slack is None or not all(
            gate.check(_with(summary, gate.figure, (result["actual"] or 0) + self.slack))["ok"]
            for summary, result in zip(summaries, results, strict=True)
        )


ROUGH_LOSS = Approximation(
    "a class's queue is so short that it overflows by chance; "
    "that loss is an estimate, and may be off by half or more",
    (),
)


def _with(summary: dict[str, Any], figure: str, value: float) -> dict[str, Any]:
    name, _, part = figure.partition(".")
    return summary | {name: _with({}, part, value) if part else value}


def plain(figure: str) -> str:
    """That of all traffic, for one of a class."""
    return figure.split(".", 2)[2] if figure.startswith("classes.") else figure


def check_modelled(plan: Plan) -> None:
    for demand in plan.demands:
        if not demand.has_rate and demand.sends:
            raise InputError(
                "this TCP takes whatever bandwidth it finds, so it has no load to plan for; "
                "`whatif` and `run` can play it, or give it `bytes` and a `rate`",
                demand.where,
            )
    if others := sorted({one.figure for one in plan.expectations if plain(one.figure) not in FIGURES}):
        raise InputError(
            f"`capacity` sends no packets, so it cannot judge {', '.join(others)}; `whatif` and `run` can. "
            + _leaving_out(plan, others),
            "expect",
        )


def check_verdict(plan: Plan, doubts: list[Approximation], summaries: list[dict[str, Any]]) -> None:
    """A gate is never reported as met on the strength of an approximation."""
    unsure = {
        gate.figure: doubt
        for doubt in doubts
        for gate in plan.expectations
        if doubt.may_miss(gate, summaries)
    }
    for doubt in unsure.values():
        raise InputError(
            f"{doubt.cause}. So `capacity` cannot tell that the limit on {' and '.join(unsure)} is kept; "
            f"{doubt.advice}. {_leaving_out(plan, list(unsure))}",
            "expect",
        )


def refuse_for(doubts: list[Approximation], option: str) -> None:
    """The same for a gate that an option sets, and that the cases meet."""
    for doubt in doubts:
        raise InputError(
            f"{doubt.cause}. So `capacity` cannot tell that this gate is met; {doubt.advice}", option
        )


def _leaving_out(plan: Plan, figures: list[str]) -> str:
    rest = as_section(one for one in plan.expectations if one.figure not in figures)
    return f"To leave that out, add --set {shlex.quote(f'expect={json.dumps(rest, ensure_ascii=False)}')}"


def other_routing(plan: Plan, meets_tie: bool) -> Iterator[Approximation]:
    """If the scenario's router is not link-state with ECMP. `meets_tie` is of any demand in any case."""
    if plan.router.kind is not LinkState:
        if any(key.casefold() == "name" for key in plan.scenario.router):
            cause = f"`capacity` routes by the metrics with ECMP, not as {plan.router.name} would"
            advice = "`whatif` uses that router, and --set router=link-state plans for this routing"
            yield Approximation(cause, (*FATES, *LOADS), None, advice)
    elif not has_ecmp(plan):
        if meets_tie:
            raise InputError(
                "a demand meets paths that tie, and `capacity` cannot tell which of them a router without "
                "ECMP takes; `whatif` and `run` can, or add --set router.ecmp=true",
                "router.ecmp",
            )
        yield Approximation("no paths tie now, but a cure or new metrics may need ECMP, which is off", ())


def acting_disciplines(plan: Plan, links: list[Link]) -> Approximation:
    cause = (
        f"{named(links)} may act on single packets, which rates cannot tell; "
        "where it may, loss is that of a plain queue, and delays with queues are left out"
    )
    try:
        check_packet_limits(plan)
    except InputError as refusal:
        return Approximation(cause, FATES, None, f"`whatif` and `run` can, but not at this size ({refusal})")
    return Approximation(cause, FATES)


def shared_overload(situations: list[Situation], levels: Floats) -> Iterator[Approximation]:
    """`levels` is each arc's highest."""
    traffic, apart = situations[0].traffic, situations[0].servers.by_class.class_arcs
    if len(traffic.by_class) > 1 and traffic.by_size and set(np.flatnonzero(levels > FULL)) - set(apart):
        cause = "classes that share a full queue are taken to lose alike, though their packets differ in size"
        yield Approximation(f"{cause} and may not", ())


def idle_changes(plan: Plan, changed: Iterable[str], uses_seed: bool) -> list[str]:
    """A note on the keys that the command line has set to no effect. A run would heed them."""
    keys = [key.casefold() for key in changed]
    keys += [f"router.{key.casefold()}" for key in plan.scenario.router if "router" in keys]
    uses_seed |= any(isinstance(event, RandomFailures) for event in plan.scenario.events)
    idle = [
        f"`{key}`"
        for key in dict.fromkeys(keys)
        if key in _OF_RUNS_ALONE
        or (key == "seed" and not uses_seed)
        or (key.startswith("router.") and key not in ("router.name", "router.ecmp"))
    ]
    cause = "`capacity` plays no packets and takes the routes as settled"
    return [f"{cause}, so its figures do not depend on {', '.join(idle)}"] if idle else []


def has_ecmp(plan: Plan) -> bool:
    return _link_state(plan).ecmp


def _link_state(plan: Plan) -> LinkState.Settings:
    settings = plan.router.settings
    return settings if isinstance(settings, LinkState.Settings) else LinkState.Settings.model_validate({})


def approximations(plan: Plan) -> Iterator[Approximation]:
    """Those that can be told from the scenario alone."""
    gated = {plain(one.figure) for one in plan.expectations} | ({"sla_broken"} if plan.slas else set())
    sending = [demand for demand in plan.demands if demand.sends]
    for what in sorted({one.unevenness for one in sending if not one.is_smooth}):
        # A peak is measured between two changes, in which time such traffic need not keep to its mean.
        figures = (*FATES, "peak_utilisation.max") if plan.incidents else FATES
        if gated.intersection(figures):
            yield Approximation(f"{what} is taken at its mean rate, and its bursts may fill queues", figures)
    if plan.scenario.max_packets:
        yield Approximation(
            "the packets that `max_packets` would drop are not counted", ("loss", "sla_broken")
        )
    if _link_state(plan).drained_metric and any(isinstance(one, Drain) for one in plan.scenario.events):
        yield Approximation(
            "a drain is taken to add to a metric, though OSPF's replaces it", (*FATES, *LOADS)
        )
    if plan.scenario.cold_start:
        yield Approximation(
            "the routes are taken as settled, though with `cold_start` they are not", (*FATES, *LOADS)
        )
    losses = [one.loss or 0 for _, _, one in in_time_order(plan.incidents) if isinstance(one, Degradation)]
    losses += [link.loss for link in plan.topology.links]
    flaps = sum(flaps_a_second(loss, _link_state(plan)) for loss in losses)
    cause = "routers miss a lossy link's hellos, and so leave it now and then"
    if flaps > FREQUENT_FLAPS:
        yield Approximation(cause, (*FATES, *LOADS))
    elif "delay_ms.max" in gated and flaps * plan.scenario.duration / SECOND > NO_FLAPS:
        yield Approximation(cause, ("delay_ms.max",))
    if "loss" in gated and (share := _share_rerouting(plan)):
        cause = "loss leaves out the packets that the scenario's faults cost until the routes have moved"
        yield Approximation(cause, ("loss",), share)


def _share_rerouting(plan: Plan) -> float:
    """Of the measured time. A fault at 0 s is taken to have been there all along."""
    scenario, unheard = plan.scenario, round(_link_state(plan).dead_ms * MS)
    total, until = 0, scenario.warmup
    for at, _, change in in_time_order(plan.incidents):
        match change:
            case LinkFailure(silent=False) | NodeFailure(silent=False) | NodeRestart() if at:
                end = at + scenario.detect_after + _REROUTING
            case LinkFailure() | NodeFailure() | Degradation(loss=1) if at:
                end = at + unheard + _REROUTING
            case _:
                continue
        total, until = total + max(end - max(at, until), 0), max(end, until)
    return min(total / (scenario.duration - scenario.warmup), 1)


def hashing(situations: list[Situation], slack: float, fullest: float) -> list[Approximation]:
    """For a study in which some demand of few conversations meets a tie."""
    cause = (
        "a demand of few conversations meets paths that tie, and is split evenly over them, "
        "though a router keeps each conversation on one"
    )
    advice = f"`whatif` and `run` can, or give the traffic `conversations: {MANY_CONVERSATIONS}`"
    is_any_path_clear = fullest + slack <= _LIGHT_LOAD and all(map(_is_lossless_if_light, situations))
    return [
        Approximation(cause, LOADS, slack, advice),
        Approximation(cause, ("delay_ms.mean",) if is_any_path_clear else FATES, None, advice),
    ]


def lost_member(links: Sequence[Link], intact: Floats, fullest: float, limit: float) -> list[Approximation]:
    """No case fails one member of a bundle, which keeps its routes and its traffic on what is left."""
    levels = {
        link.id: intact[2 * index : 2 * index + 2].max() * link.bandwidth / left
        for index, link in enumerate(links)
        if len(link.members) > 1 and (left := link.bandwidth - max(one.bandwidth for one in link.members)) > 0
    }
    name, level = max(levels.items(), key=itemgetter(1), default=("", 0.0))
    cause = f"each bundle fails whole, but {name} would be {level:.1%} full if it lost one member"
    advice = "give its members as links of their own"
    if level <= limit * FULL:
        return []
    at_risk = [Approximation(cause, ("loss",), None, advice)] * int(level > FULL)
    return [Approximation(cause, LOADS, max(level - fullest, 0), advice), *at_risk]


def _is_lossless_if_light(situation: Situation) -> bool:
    """At so light a load a queue's count of packets is enough, so this is less strict than `queue_places`."""
    servers = situation.servers
    places = np.minimum(servers.queue_packets, servers.queue_bytes / situation.traffic.sizes.max())
    is_lossy = servers.losses[np.isfinite(situation.metrics)].any()
    return not (is_lossy or situation.has_service_rates or places.min() < ROOMY_QUEUE)
