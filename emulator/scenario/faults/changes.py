"""The few changes to a network that every kind of event is made of."""

from dataclasses import dataclass, field

from emulator.network.topology import Direction, Link

# The scope of a fault put on a link by its own name. Groups and partitions have scopes of their own.
OWN = ""
# No repair has this scope.
PERMANENT = "permanent"


# A fault's `event` is its event's rank in time. It tells equal faults apart, and stays the same when a
# live action makes a new plan.
@dataclass(frozen=True)
class LinkFailure:
    """`nodes` are those of a risk group, which fail with its links."""

    event: int
    directions: list[Direction] = field(hash=False)
    scope: str = OWN
    silent: bool = False
    nodes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Degradation:
    event: int
    directions: list[Direction] = field(hash=False)
    scope: str = OWN
    latency: int | None = None
    bandwidth: float | None = None
    loss: float | None = None


@dataclass(frozen=True)
class NodeFailure:
    event: int
    node: int
    silent: bool = False
    permanent: bool = False


@dataclass(frozen=True)
class MetricChange:
    event: int
    directions: list[Direction] = field(hash=False)
    metric: float


@dataclass(frozen=True)
class Draining:
    """Of links, or of every link out of some nodes. Traffic then goes that way only for want of another."""

    event: int
    directions: list[Direction] = field(hash=False)
    nodes: tuple[int, ...]


Fault = LinkFailure | Degradation | NodeFailure | MetricChange | Draining


@dataclass(frozen=True)
class Lift:
    """Ends one fault, and leaves any other on the same link or node."""

    fault: Fault


@dataclass(frozen=True)
class LinkRepair:
    """Ends every fault of one scope on these directions, and on a group's nodes."""

    directions: list[Direction]
    scope: str = OWN
    nodes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Undraining:
    directions: list[Direction]
    nodes: tuple[int, ...]


@dataclass(frozen=True)
class NodeRestart:
    node: int


@dataclass(frozen=True)
class LinkAdded:
    link: Link


@dataclass(frozen=True)
class TrafficScaling:
    factor: float


Change = Fault | Lift | LinkRepair | Undraining | NodeRestart | LinkAdded | TrafficScaling


@dataclass(frozen=True)
class Incident:
    """One row of the summary's `events`: a name, and the changes behind it with their times."""

    at: int
    kind: str
    target: str | list[str]
    changes: list[tuple[int, Change]]
    label: str | None = None

    @property
    def action(self) -> str:
        return action(self.kind, self.target, self.is_silent, self.is_one_way)

    @property
    def is_silent(self) -> bool:
        return any(isinstance(one, LinkFailure | NodeFailure) and one.silent for _, one in self.changes[:1])

    @property
    def is_one_way(self) -> bool:
        first = self.changes[0][1] if self.changes else None
        ways = set(getattr(first.fault if isinstance(first, Lift) else first, "directions", ()))
        return any((link, not forward) not in ways for link, forward in ways)


def action(kind: str, target: str | list[str], silent: bool = False, one_way: bool = False) -> str:
    between = ", " if kind in ("partition", "heal") else "-"
    name = target if isinstance(target, str) else between.join(target)
    return f"{'silent ' * silent}{kind} {name}{' one way' * one_way}"
