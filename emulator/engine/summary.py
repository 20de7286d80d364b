"""The figures of a finished run, as plain data."""

from emulator.engine.emulation import Emulation
from emulator.engine.routes import Route
from emulator.engine.summary_types import EventOutcome, FlowOutcome, Summary
from emulator.network.packet import DELIVERED, DROPS, FATES, IN_FLIGHT
from emulator.network.units import MS, SECOND
from emulator.scenario.pairs import Pair

FORMAT = 1


def summarise(emulation: Emulation) -> Summary:
    plan, monitor = emulation.plan, emulation.monitor
    dropped = {FATES[reason]: int(monitor.fates[reason]) for reason in DROPS}
    messages, message_bytes = emulation.control
    recoveries = [emulation.recovery.time(index) for index in range(len(plan.incidents))]
    summary: Summary = {
        "format": FORMAT,
        "router": plan.router.name,
        "seed": plan.scenario.seed,
        "nodes": len(plan.topology.nodes),
        "links": len(plan.topology.links),
        "duration_s": emulation.now / SECOND,
        "warmup_s": plan.scenario.warmup / SECOND,
        "settling_s": emulation.settling_time / SECOND,
        "sent": emulation.traffic.sent,
        "delivered": int(monitor.fates[DELIVERED]),
        "in_flight": int(monitor.fates[IN_FLIGHT]),
        "dropped": dropped,
        "loss": monitor.loss,
        "hops": monitor.hops.figures(),
        "cost_ms": monitor.cost.figures(MS),
        "delay_ms": monitor.delay.figures(MS),
        "stretch": monitor.stretch,
        "reordered": monitor.reordered,
        "routes_optimal": emulation.routes_optimal,
        "control": {"messages": messages, "bytes": message_bytes},
        "events": [event_outcome(emulation, index) for index in range(len(plan.incidents))],
        "recovery_s": None if None in recoveries else max(filter(None, recoveries), default=0) / SECOND,
        "pairs_cut": emulation.partitions.most_pairs_cut,
        "flows": [_flow(emulation, flow, pair) for flow, pair in plan.flows.items()],
        "hops_total": monitor.hops_total,
        "cpu_s": emulation.cpu_seconds,
        "repeatable": True,
        "digest": monitor.digest.hex(),
        "offered_digest": monitor.offered_digest.hex(),
        "expect": [],
    }
    return {**summary, "expect": [expectation.check(summary) for expectation in plan.expectations]}


def event_outcome(emulation: Emulation, index: int) -> EventOutcome:
    incident, recovery = emulation.plan.incidents[index], emulation.recovery.time(index)
    return {
        "at_s": incident.at / SECOND,
        "kind": incident.kind,
        "target": incident.target,
        "lost": emulation.monitor.lost_by_incident[index],
        "recovery_s": None if recovery is None else recovery / SECOND,
        "pairs_cut": emulation.partitions.pairs_cut_by[index],
    }


def _flow(emulation: Emulation, flow: int, pair: Pair) -> FlowOutcome:
    nodes, sightings = emulation.plan.topology.nodes, emulation.route_log.sightings[flow]

    def names(route: Route) -> list[str] | None:
        return [nodes[node].name for node in route.nodes] if route.nodes else None

    source, destination = pair
    return {
        "from": nodes[source].name,
        "to": nodes[destination].name,
        "sent": emulation.traffic.sources[flow].sent,
        "delivered": emulation.monitor.delivered_by_flow[flow],
        "route": names(sightings[-1].route),
        "works": sightings[-1].route.works,
        "history": [
            {"seen_at_s": at / SECOND, "after_event": incident, "route": names(route), "works": route.works}
            for at, incident, route in sightings
        ],
    }
