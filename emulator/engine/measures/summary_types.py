"""The shape of a summary, which to users is a plain dict. docs/summary.md explains each figure."""

from typing import Any, Literal, NotRequired, TypedDict

from emulator.scenario.expect import ExpectationResult


class Distribution(TypedDict):
    mean: float | None
    p50: float | None
    p99: float | None
    max: float | None


class Delays(TypedDict):
    delay_ms: Distribution


class PacketsOutcome(Delays):
    sent: int
    delivered: int
    loss: float | None


class ClassOutcome(PacketsOutcome):
    without_acks: NotRequired[PacketsOutcome]


class ControlTraffic(TypedDict):
    messages: int | None
    bytes: int | None


class EventOutcome(TypedDict):
    at_s: float
    kind: str
    target: str | list[str]
    lost: int
    lost_in_warmup: int
    lost_to_overload: NotRequired[int]
    lost_is_estimate: NotRequired[bool]
    overloads_later: NotRequired[bool]
    recovery_s: float | None
    loss_recovery_s: float | None
    pairs_cut: int
    cut_off: list[str]
    time: NotRequired[str]
    silent: NotRequired[bool]
    one_way: NotRequired[bool]
    label: NotRequired[str]


class OtherLosses(TypedDict):
    lost: int
    lost_to_overload: int


class TcpOutcome(TypedDict):
    transfers: int
    completed: int
    unfinished: int
    completion_ms: Distribution
    completion_at_least_ms: Distribution
    goodput_bps: float
    transfer_goodput_bps: float | None
    retransmitted: int


class RouteSeen(TypedDict):
    seen_at_s: float
    after_event: int | None
    route: list[str] | None
    works: bool


FlowOutcome = TypedDict(
    "FlowOutcome",
    {
        "from": str,
        "to": str,
        "sent": int,
        "delivered": int,
        "delay_ms": Distribution,
        "route": list[str] | None,
        "works": bool,
        "history": list[RouteSeen],
        "class": NotRequired[str],
        "tcp": NotRequired[TcpOutcome],
    },
)


RouteState = Literal["works", "broken", "loops", "stops short"]


class PairSeen(TypedDict):
    at_s: float
    estimate: float | None
    route: list[str]
    state: RouteState


FollowedPair = TypedDict("FollowedPair", {"from": str, "to": str, "history": list[PairSeen]})
PairOutcome = TypedDict(
    "PairOutcome",
    {"from": str, "to": str, "sent": int, "delivered": int, "delay_ms": Distribution, "sla_ms": float | None},
)
DemandLoss = TypedDict(
    "DemandLoss",
    {
        "from": str,
        "to": str,
        "packets": int,
        "bytes": int,
        "first_s": float,
        "last_s": float,
        "first_time": NotRequired[str],
        "last_time": NotRequired[str],
        "outage_s": float | None,
    },
)
# All None if no link has a bandwidth.
BusiestLink = TypedDict(
    "BusiestLink", {"max": float | None, "link": str | None, "from": str | None, "to": str | None}
)


class BusiestMoment(BusiestLink):
    at_s: float | None
    time: NotRequired[str]


class RealTraffic(TypedDict):
    sent: int
    delivered: int
    greatest_lag_ms: float


class RealDaemons(TypedDict):
    software: str
    greatest_lag_ms: float
    longest_wait_ms: float
    kept_time: bool


class Summary(TypedDict):
    format: int
    router: str
    # Absent where it is not known, as in an older record.
    handed: NotRequired[list[str]]
    seed: int
    nodes: int
    links: int
    duration_s: float
    warmup_s: float
    settling_s: float
    skipped_s: float
    sampling: int
    sent: int
    delivered: int
    in_flight: int
    dropped: dict[str, int]
    loss: float | None
    # Both are absent in an older record.
    lost_bytes: NotRequired[int]
    losses: NotRequired[list[DemandLoss]]
    hops: Distribution
    cost_ms: Distribution
    delay_ms: Distribution
    stretch: float | None
    reordered: int | None
    routes_optimal: float | None
    utilisation: BusiestLink
    peak_utilisation: BusiestMoment
    sla_broken: int | None
    control: ControlTraffic
    events: list[EventOutcome]
    # Absent in an older record.
    no_event: NotRequired[OtherLosses]
    recovery_s: float | None
    loss_recovery_s: float | None
    pairs_cut: int
    unrouted_bps: float
    flows: list[FlowOutcome]
    classes: dict[str, ClassOutcome]
    hops_total: int
    cpu_s: float
    repeatable: bool
    digest: str
    offered_digest: str
    expect: list[ExpectationResult]
    tcp: NotRequired[TcpOutcome]
    without_acks: NotRequired[Delays]
    pairs_broken: NotRequired[int]
    route_changes: NotRequired[int]
    starts_at: NotRequired[str]
    pairs: NotRequired[list[PairOutcome]]
    followed: NotRequired[FollowedPair]
    story: NotRequired[dict[str, Any]]
    real: NotRequired[RealTraffic]
    daemons: NotRequired[RealDaemons]
    notes: NotRequired[list[str]]
    warnings: NotRequired[list[str]]
