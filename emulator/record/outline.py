"""What a timeline's indexes stand for: the nodes, links, events and flows of its run."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from emulator.engine.emulation import Emulation
from emulator.engine.measures.summary import event_outcomes
from emulator.engine.measures.summary_types import Summary
from emulator.network.limits import check_size
from emulator.network.units import MS, SECOND, amount_text
from emulator.record.recorder import Recorder
from emulator.record.timeline import Timeline
from emulator.scenario.notes import notes_as_json
from emulator.scenario.traffic.demand import Demand


class NodeOutline(BaseModel):
    name: str
    position: tuple[float, float] | None
    relays: bool = True


class LinkOutline(BaseModel):
    """As configured. Bandwidth and queue may be "unlimited"."""

    id: str
    source: int = Field(ge=0)
    target: int = Field(ge=0)
    one_way: bool
    latency_ms: float
    bandwidth: float | str
    queue: float | str
    loss: float
    reverse_latency_ms: float | None = None
    reverse_bandwidth: float | str | None = None
    moves: bool = False
    is_terminal: bool = False
    discipline: str = "fifo"


class EventOutline(BaseModel):
    at_s: float
    kind: str
    target: str | list[str]
    lost: int
    recovery_s: float | None
    # None in a record from before these were counted.
    pairs_cut: int | None = None
    time: str | None = None
    lost_in_warmup: int = 0
    lost_to_overload: int = 0
    lost_is_estimate: bool = False
    overloads_later: bool = False
    loss_recovery_s: float | None = 0
    cut_off: list[str] = []
    silent: bool = False
    one_way: bool = False
    label: str = ""


class FlowOutline(BaseModel):
    """`stop_s` is None for one that runs to the end."""

    start_s: float
    stop_s: float | None
    bps: float
    tcp: str | None = None
    # It is one batch of transfers of a set size.
    ends_by_itself: bool = False
    traffic_class: int = 0


class Outline(BaseModel):
    title: str
    description: str
    router: str
    # None in a record from before this was kept.
    handed: list[str] | None = None
    duration_s: float
    geographic: bool
    keeps_routes: bool
    keeps_estimates: bool
    nodes: list[NodeOutline]
    links: list[LinkOutline]
    groups: list[str]
    flows: list[tuple[int, int]]
    events: list[EventOutline]
    # In the order of `flows`.
    flow_times: list[FlowOutline] = []
    classes: list[str] = []
    has_tcp: bool = False
    # The first so many nodes send and receive.
    endpoints: int = Field(ge=1)
    in_orbit: bool = False
    # Next hops that are never older than their frame: all of them, or those on the first flows' routes.
    reads_every_next_hop: bool = False
    flows_followed: int = 0
    # Whether routes are judged by metrics, and not by cost.
    by_metric: bool = False
    sampling: int = 1
    # The calendar's time at 0 s, and its seconds to each of the run's.
    starts_at: str | None = None
    calendar_pace: float = 1
    # Every note, and again those that may change the answer.
    notes: list[str] = []
    warnings: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _with_count_of_endpoints(cls, given: Any) -> Any:
        """An older record gives none if all its nodes are endpoints."""
        if isinstance(given, dict) and given.get("endpoints") is None:
            return {**given, "endpoints": len(given.get("nodes", ()))}
        return given

    @model_validator(mode="after")
    def _names_only_its_own_nodes(self) -> Self:
        check_size(len(self.nodes), len(self.links))
        pairs = [*self.flows, *((link.source, link.target) for link in self.links)]
        if not self.nodes or not all(0 <= end < len(self.nodes) for pair in pairs for end in pair):
            raise ValueError("a link or flow names a node that is not there")
        return self


@dataclass(frozen=True)
class RunRecord:
    outline: Outline
    timeline: Timeline
    summary: Summary


def _flow_outline(demand: Demand) -> FlowOutline:
    traffic = demand.traffic
    return FlowOutline(
        start_s=traffic.start / SECOND,
        stop_s=traffic.stop and traffic.stop / SECOND,
        bps=8 * traffic.size * traffic.rate,
        ends_by_itself=demand.ends_by_itself,
        traffic_class=demand.traffic_class,
        **traffic.model_dump(include={"tcp"}),
    )


def outline_of(title: str, emulation: Emulation, recorder: Recorder) -> Outline:
    plan, calendar = emulation.plan, emulation.plan.scenario.calendar
    return Outline(
        title=title,
        description=plan.scenario.description,
        router=plan.router.name,
        handed=plan.router.handed,
        duration_s=plan.scenario.duration / SECOND,
        geographic=plan.topology.geographic,
        keeps_routes=recorder.routes.keeps_routes,
        keeps_estimates=recorder.routes.keeps_estimates,
        nodes=[
            NodeOutline(name=node.name, position=node.position, relays=node.relays)
            for node in plan.topology.nodes
        ],
        links=[
            LinkOutline(
                id=link.id,
                source=link.source,
                target=link.target,
                one_way=link.one_way,
                latency_ms=link.latency / MS,
                bandwidth=amount_text(link.bandwidth),
                queue=amount_text(link.queue),
                loss=link.loss,
                reverse_latency_ms=link.reverse_latency and link.reverse_latency / MS,
                reverse_bandwidth=link.reverse_bandwidth and amount_text(link.reverse_bandwidth),
                moves=link.moves,
                is_terminal=link.is_terminal,
                discipline=str(link.discipline),
            )
            for link in (channel.link for channel in emulation.network.channel_list[::2])
        ],
        groups=list({**plan.topology.groups, **plan.scenario.topology.groups}),
        flows=[(source, destination) for source, destination in plan.flows.values()],
        events=[EventOutline(**one) for one in event_outcomes(emulation, range(len(plan.incidents)))],
        flow_times=[_flow_outline(plan.demands[flow]) for flow in plan.flows],
        classes=[one.name for one in plan.classes],
        has_tcp=any(demand.traffic.tcp for demand in plan.demands),
        endpoints=plan.topology.endpoint_count,
        reads_every_next_hop=recorder.routes.reads_every_next_hop,
        flows_followed=recorder.routes.flows_followed,
        in_orbit=plan.topology.schedule.in_orbit,
        by_metric=plan.router.kind.follows_metrics and plan.has_metrics,
        sampling=plan.sampling,
        starts_at=calendar.time_at(0) if calendar else None,
        calendar_pace=calendar.pace if calendar else 1,
        **notes_as_json(plan.notes),
    )
