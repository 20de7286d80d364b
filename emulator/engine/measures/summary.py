"""The figures of a finished run, as plain data."""

import math
from collections.abc import Iterable
from typing import Any, cast

from emulator.engine.emulation import Emulation
from emulator.engine.measures.link_meter import Utilisation
from emulator.engine.measures.losses.incident_losses import Lost
from emulator.engine.measures.losses.loss_recovery import time_between
from emulator.engine.measures.outcomes import PAIR_SHIFT
from emulator.engine.measures.routes import Route
from emulator.engine.measures.slas import pairs_past_sla
from emulator.engine.measures.summary_types import (
    BusiestLink,
    BusiestMoment,
    EventOutcome,
    FlowOutcome,
    PairOutcome,
    Summary,
)
from emulator.engine.views import ChannelView
from emulator.errors import Caveat
from emulator.network.packet import DELIVERED, DROPS, FATES, IN_FLIGHT
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import Floats
from emulator.scenario.expect import hidden_peaks, shared_losses, unjudged_nodes, unseen_surges
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.notes import notes_as_json
from emulator.scenario.traffic.pairs import Pair

FORMAT = 1
_STILL_IN_FLIGHT = Caveat(
    "the loss includes packets that were not dropped, but still queued, held or looping when the run-out "
    "ended (`in_flight`); to let a backlog drain, give an unlimited `queue` a size, or give the traffic a "
    "`stop` well before the `duration`"
)


_NOTHING_SERVED = Caveat(
    "`service_rate` had no effect, as no packet passed through a node that has one; "
    "it does not hold back a node's own packets, or those for it, as a link's `bandwidth` does"
)
_NOTHING_MEASURED = Caveat("the run ended in its warm-up, so nothing was measured")


def has_measured_nothing(summary: Summary) -> bool:
    """A run that is stopped in its warm-up keeps all but its last nanosecond as warm-up."""
    return summary["warmup_s"] > 0 and round((summary["duration_s"] - summary["warmup_s"]) * SECOND) <= 1


def summarise(emulation: Emulation) -> Summary:
    plan, monitor = emulation.plan, emulation.monitor
    dropped = {FATES[reason]: int(monitor.fates[reason]) for reason in DROPS}
    messages, message_bytes = _control(emulation)
    events = event_outcomes(emulation, range(len(plan.incidents)))
    utilisation = emulation.measures.utilisation
    assert utilisation
    lost_bytes, losses = monitor.lost_by_demand.figures()
    (no_event,) = monitor.lost_by_incident.of([NOBODY]).values()
    summary: Summary = {
        "format": FORMAT,
        "router": plan.router.name,
        "handed": plan.router.handed,
        "seed": plan.scenario.seed,
        "nodes": len(plan.topology.nodes),
        "links": sum(link.in_contact for link in plan.topology.links),
        "duration_s": emulation.now / SECOND,
        "warmup_s": plan.scenario.warmup / SECOND,
        "settling_s": emulation.settling_time / SECOND,
        "skipped_s": emulation.quiet.skipped / SECOND,
        "sampling": plan.sampling,
        "sent": emulation.traffic.sent,
        "delivered": int(monitor.fates[DELIVERED]),
        "in_flight": int(monitor.fates[IN_FLIGHT]),
        "dropped": dropped,
        "loss": monitor.loss,
        "lost_bytes": lost_bytes,
        "losses": losses,
        "hops": monitor.hops.figures(),
        "cost_ms": monitor.cost.figures(MS),
        "delay_ms": monitor.delay.figures(MS),
        "stretch": monitor.stretch,
        "reordered": _reordered(emulation),
        "routes_optimal": emulation.measures.routes_optimal,
        "utilisation": _busiest(emulation, utilisation.mean)[0],
        "peak_utilisation": _peak(emulation, utilisation),
        "sla_broken": len(pairs_past_sla(emulation)) if plan.slas else None,
        "control": {"messages": messages, "bytes": message_bytes},
        "events": events,
        "no_event": {"lost": no_event.measured, "lost_to_overload": no_event.at_queues.total()},
        "recovery_s": longest([event["recovery_s"] for event in events]),
        "loss_recovery_s": longest([event["loss_recovery_s"] for event in events]),
        "pairs_cut": emulation.measures.partitions.most_pairs_cut,
        "unrouted_bps": emulation.measures.partitions.most_unrouted_bps,
        "flows": [_flow(emulation, flow, pair) for flow, pair in plan.flows.items()],
        "classes": monitor.classes.outcomes() if monitor.classes else {},
        "hops_total": monitor.hops_total,
        "cpu_s": emulation.cpu_seconds,
        "repeatable": True,
        "digest": monitor.digest.hex(),
        "offered_digest": monitor.offered_digest.hex(),
        "expect": [],
        "notes": [],
        "warnings": [],
    }
    if calendar := plan.scenario.calendar:
        summary["starts_at"] = calendar.time_at(0)
    monitor.without_acks.add_to(summary)
    if plan.expects("pairs_broken"):
        summary["pairs_broken"] = emulation.measures.pairs_broken
    if plan.expects("route_changes"):
        summary["route_changes"] = emulation.measures.route_changes.count
    if plan.scenario.by_pair:
        summary["pairs"] = _pairs(emulation)
    refusing = [plan.topology.nodes[node] for node in sorted(+monitor.refused_by_node)]
    overloaded = [node.name for node in refusing if node.service_rate < math.inf]
    unseen = [*hidden_peaks(plan.expectations, summary), *unseen_surges(plan.expectations, summary)]
    unseen += [shared_losses(plan.expectations)] * monitor.shared_queues.has_unlike_drops
    unseen += [_NOTHING_MEASURED] * has_measured_nothing(summary)
    unseen += [_NOTHING_SERVED] * bool(summary["delivered"] and emulation.measures.has_idle_service)
    unseen += [_STILL_IN_FLIGHT] * bool(summary["in_flight"])
    unseen += emulation.measures.drains.carried.warnings()
    notes = notes_as_json([*plan.notes, *unseen, *unjudged_nodes(plan.expectations, overloaded)])
    summary["notes"], summary["warnings"] = notes["notes"], notes["warnings"]
    for source in emulation.traffic.sources:
        source.add_to(summary)
    summary["expect"] = [expectation.check(summary) for expectation in plan.expectations]
    if emulation.real_routers:
        emulation.real_routers.add_to(summary)
    return summary


def longest(times: list[float | None]) -> float | None:
    """None is a time that the run did not see the end of."""
    return None if None in times else max(filter(None, times), default=0.0)


def _control(emulation: Emulation) -> tuple[int, int] | tuple[None, None]:
    """A router that answers each packet has answered only the objects."""
    plan = emulation.plan
    answers_packets = plan.sampling > 1 and plan.router.kind.learns_from_packets
    return (None, None) if emulation.quiet.hides_control or answers_packets else emulation.measures.control


def _reordered(emulation: Emulation) -> int | None:
    """None unless it is known. Two objects of a conversation are much further apart than its packets."""
    reordered, keeps_order = emulation.monitor.reordered, emulation.plan.router.kind.keeps_order
    is_in_order = keeps_order and not (emulation.measures.has_revised or reordered)
    is_sampled_away = emulation.traffic.by_rate.has_sampled and not is_in_order
    return None if emulation.quiet.hides_reordering or is_sampled_away else reordered


def event_outcomes(emulation: Emulation, indexes: Iterable[int]) -> list[EventOutcome]:
    losses = emulation.monitor.lost_by_incident.of(indexes)
    return [_event_outcome(emulation, index, lost) for index, lost in losses.items()]


def _loss_recovery(emulation: Emulation, index: int, lost: Lost) -> int | None:
    """The level of all loss tells it, within the bounds that the incident's own losses set."""
    incident, levels = emulation.plan.incidents[index], emulation.monitor.loss_recovery
    # The packets that an event moves onto a lossy link are not among its own.
    is_lossier = index in emulation.monitor.lost_by_incident.causes.felt and levels.raised_link_loss(index)
    if not (lost.measured or lost.in_warmup or is_lossier):
        return 0
    time = levels.time(index)
    if any(at != incident.at for at, _ in incident.changes):
        return time
    if time == 0:
        # It may have taken over the packets that an earlier fault was destroying.
        return None if lost.destroyed_until is None else time_between(incident.at, lost.destroyed_until)
    if lost.over_at is not None:
        # Any loss after that has another cause, such as more traffic.
        own = time_between(incident.at, lost.over_at)
        return own if time is None else min(time, own)
    return time


def _event_outcome(emulation: Emulation, index: int, lost: Lost) -> EventOutcome:
    incident, recovery = emulation.plan.incidents[index], emulation.measures.recovery.time(index)
    loss_recovery = _loss_recovery(emulation, index, lost)
    nodes, partitions = emulation.plan.topology.nodes, emulation.measures.partitions
    outcome: EventOutcome = {
        "at_s": incident.at / SECOND,
        "kind": incident.kind,
        "target": incident.target,
        "lost": lost.measured,
        "lost_in_warmup": lost.in_warmup,
        "lost_to_overload": lost.at_queues.total(),
        "recovery_s": None if recovery is None else recovery / SECOND,
        "loss_recovery_s": None if loss_recovery is None else loss_recovery / SECOND,
        "pairs_cut": partitions.pairs_cut_by[index],
        "cut_off": [nodes[node].name for node in partitions.nodes_cut_off_by.get(index, [])],
    }
    if calendar := emulation.plan.scenario.calendar:
        outcome["time"] = calendar.time_at(incident.at)
    if loss_recovery is not None:
        back_at = max([incident.at, *(at for at, _ in incident.changes)]) + loss_recovery
        if 2 * sum(packets for at, packets in lost.at_queues.items() if at > back_at) > lost.measured:
            outcome["overloads_later"] = True
    if lost.is_estimate:
        outcome["lost_is_estimate"] = True
    if incident.is_silent:
        outcome["silent"] = True
    if incident.is_one_way:
        outcome["one_way"] = True
    if incident.label:
        outcome["label"] = incident.label
    return outcome


def link_totals(emulation: Emulation) -> list[dict[str, Any]]:
    """For each direction that can carry data, over the same time as the summary's `utilisation`."""
    utilisation = emulation.measures.utilisation
    assert utilisation
    rows = []
    for channel in emulation.network.channel_list:
        index, is_forward = channel.index, channel.index % 2 == 0
        bandwidth = channel.link.facing(is_forward).bandwidth
        figures = {
            "bandwidth_bps": bandwidth,
            "utilisation": float(utilisation.mean[index]),
            "peak_utilisation": float(utilisation.peak[index]),
            "peak_at_s": float(utilisation.peak_at[index]) / SECOND,
        }
        if is_forward or not channel.link.one_way:
            known = figures if bandwidth < math.inf else dict.fromkeys(figures)
            dropped = emulation.monitor.dropped_by_channel[index]
            rows.append({**_names(emulation, channel), **known, "dropped": dropped})
    return rows


def _names(emulation: Emulation, channel: ChannelView) -> dict[str, str]:
    ends = emulation.plan.topology.end_names(channel.link)
    source, target = ends[::-1] if channel.index % 2 else ends
    return {"link": channel.link.id, "from": source, "to": target}


def _busiest(emulation: Emulation, levels: Floats) -> tuple[BusiestLink, int | None]:
    """With its channel's index."""
    channels = emulation.network.channel_list
    limited = [one.index for one in channels if one.bandwidth < math.inf or levels[one.index]]
    if not limited:
        return {"max": None, "link": None, "from": None, "to": None}, None
    index = max(limited, key=levels.__getitem__)
    return cast(BusiestLink, {"max": float(levels[index]), **_names(emulation, channels[index])}), index


def _peak(emulation: Emulation, utilisation: Utilisation) -> BusiestMoment:
    link, index = _busiest(emulation, utilisation.peak)
    at = None if index is None else round(utilisation.peak_at[index])
    peak = cast(BusiestMoment, {**link, "at_s": None if at is None else at / SECOND})
    if at is not None and (calendar := emulation.plan.scenario.calendar):
        peak["time"] = calendar.time_at(at)
    return peak


def _pairs(emulation: Emulation) -> list[PairOutcome]:
    monitor, nodes, slas = emulation.monitor, emulation.plan.topology.nodes, emulation.plan.slas
    return [
        {
            "from": nodes[(pair := Pair(*divmod(key, 1 << PAIR_SHIFT))).source].name,
            "to": nodes[pair.destination].name,
            "sent": sent,
            "delivered": monitor.delivered_by_pair[key],
            "delay_ms": monitor.delay_by_pair.figures(MS, key),
            "sla_ms": slas[pair] / MS if pair in slas else None,
        }
        for key, sent in sorted(monitor.sent_by_pair.items())
    ]


def _flow(emulation: Emulation, flow: int, pair: Pair) -> FlowOutcome:
    nodes, sightings = emulation.plan.topology.nodes, emulation.measures.route_log.sightings[flow]

    def names(route: Route) -> list[str] | None:
        return [nodes[node].name for node in route.nodes] if route.nodes else None

    source, destination = pair
    outcome: FlowOutcome = {
        "from": nodes[source].name,
        "to": nodes[destination].name,
        "sent": emulation.traffic.sent_by(flow),
        "delivered": emulation.monitor.delivered_by_flow[flow],
        "delay_ms": emulation.monitor.delay_by_flow.figures(MS, flow),
        "route": names(sightings[-1].route),
        "works": sightings[-1].route.works,
        "history": [
            {"seen_at_s": at / SECOND, "after_event": incident, "route": names(route), "works": route.works}
            for at, incident, route in sightings
        ],
    }
    if classes := emulation.plan.classes:
        outcome["class"] = classes[emulation.plan.demands[flow].traffic_class].name
    return outcome
