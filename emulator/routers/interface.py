"""What a routing algorithm implements, and what it may use."""

import enum
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Final, Generic, Literal, NamedTuple, Protocol, TypeVar

from numpy.typing import ArrayLike, NDArray

from emulator.network.best_routes import BestRoutes
from emulator.network.packet import Packet
from emulator.network.strict import StrictModel
from emulator.network.units import MS, NEVER
from emulator.planning.forecast import Forecast
from emulator.routers.declarations import IfDefined, IfUnchanging
from emulator.routers.port import Port
from emulator.routers.shared import SharedState
from emulator.routers.split import Split


class Hold(enum.Enum):
    HOLD = enum.auto()


HOLD: Final = Hold.HOLD
Decision = Port | Hold | None
Sight = Literal["neighbours", "start-up map", "live map"]
# What a router that goes by delay adds for a drained exit: more than any way round.
DRAINED_MS = 10_000.0
_Knowledge = TypeVar("_Knowledge")


class RepairPath(NamedTuple):
    """A whole path that is written into the packet, so that later nodes' next hops do not matter."""

    first_exit: Port


class NodeServices(Protocol):
    """The node that a router runs on."""

    index: int
    now: int
    skipped: int
    relays: bool
    endpoint_count: int
    ports: list[Port]
    exits: list[Port]
    processor: Port | None
    map: BestRoutes | None
    forecast: Forecast | None
    shared: SharedState

    def send_message(self, port: Port, message: object, size: int) -> None: ...
    def set_timer(self, delay: int, callback: Callable[[], object]) -> None: ...
    def release(self, destination: int | None) -> None: ...


class _Privileged(Generic[_Knowledge]):
    """More than a real router knows. A node has it only if its router has asked for it."""

    def __init__(self, of_node: Callable[[NodeServices], _Knowledge | None], refusal: str) -> None:
        self._of_node, self._refusal = of_node, refusal

    def __get__(self, router: "Router", kind: type) -> _Knowledge:
        if router is None or (known := self._of_node(router._node_services)) is None:
            raise AttributeError(self._refusal)
        return known


class Router(ABC):
    """One instance runs at each node. Nodes are numbered from 0, and times are in ms.

    Only `next_hop` is required. Set up state in `start`, which runs again on a fresh instance after a crash.
    """

    class Settings(StrictModel):
        """Subclass this, as `Settings`, to take options from the scenario."""

        # Other defaults, for a network whose links move.
        on_moving_links: ClassVar[dict[str, Any]] = {}

        # Unlike a plain property, these give way to a subclass's field of the same name.
        @cached_property
        def reaction_ms(self) -> float:
            """How long the router may take to follow a change. No time is skipped until that has passed."""
            return 0

        @cached_property
        def drained_metric(self) -> float | None:
            """What a drain sets a metric to, if it does not add to it. Routes are judged by this too."""
            return None

    # Subclass this, as `Shared`, for one object that every node has as `self.shared`.
    Shared: ClassVar[type[SharedState]] = SharedState
    # Set this once the router learns nothing while `is_frozen`.
    can_freeze: ClassVar[bool] = False
    # Anything but "neighbours" is more than a real router knows, and is handed over as `self.map`.
    sees: ClassVar[Sight] = "neighbours"
    # Also more than a real router knows: the network and its mean demands, as `self.demand_forecast`.
    sees_demands: ClassVar[bool] = False
    # Whether its routes are meant to be shortest by `port.metric`, and not by cost. They are judged by that.
    follows_metrics: ClassVar[bool] = False
    # Whether each conversation keeps to one path for as long as `revision` stays the same.
    keeps_order: ClassVar[bool] = False
    # Whether it sends packets round a full queue, and so loses fewer than fixed splits would.
    dodges_full_queues: ClassVar[bool] = False
    # Whether it is meant never to adapt. A search then judges it only once all is repaired.
    is_static = IfUnchanging()
    # The engine skips the work behind each of these hooks, unless the router declares that it needs it.
    learns_from_packets = IfDefined("on_packet")
    hears_of_drops = IfDefined("on_drop")
    follows_drift = IfDefined("on_drift")
    has_other_next_hops = IfDefined("other_next_hops")
    prices_load = IfDefined("load_price")
    saves_state = IfDefined("save_state")
    loads_state = IfDefined("load_state")
    # Optional: raise this whenever a next hop or an estimate changes, and the recorder looks only then.
    revision: int | None = None
    # Optional: how many of those only moved load between working exits, and so need no search for a break.
    rebalancings = 0

    map = _Privileged(lambda node: node.map, "a router that sees only its neighbours has no map")
    demand_forecast = _Privileged(
        lambda node: node.forecast, "only a router that sets `sees_demands` has a forecast"
    )

    def __init__(self, services: NodeServices, node_count: int, settings: Any, rng: random.Random) -> None:
        self._node_services = services
        self.node = services.index
        self.node_count = node_count
        # Only the nodes numbered below this send and receive.
        self.endpoint_count = services.endpoint_count
        self.own_destinations = range(services.endpoint_count)[services.index : services.index + 1]
        self.is_relay = services.relays
        self.ports = services.ports
        self.exits = services.exits
        # The node's `service_rate`, if any, read as an exit on which each passing packet is 1,000 bytes.
        self.processor = services.processor
        self.settings = settings
        self.random = rng
        self.shared: Any = services.shared
        self.is_frozen = services.shared.is_frozen
        # Packets for a destination that is in it are sent on with no call to `forward`.
        self.forwarding_table: dict[int, Split] = {}
        # Ahead of that, and quicker, by destination: a split, or an exit to take whatever its state.
        self.exit_table: list[Any] = []
        # Optional, and only shown: by destination, what a router with no `estimates` takes its route to cost.
        self.advertised_costs: dict[int, float] = {}
        # Optional, for stories: by destination, what `forward` does for now in place of taking `next_hop`.
        self.stopgaps: Callable[[], Mapping[int, Port | RepairPath | Hold]] = dict

    @abstractmethod
    def next_hop(self, destination: int) -> Port | None:
        """The preferred exit towards another node. The monitor asks too, so this must change nothing."""

    def other_next_hops(self, destination: int) -> Sequence[Port]:
        """The exits that share packets with `next_hop`, as in ECMP. A route works only if they all do."""
        return ()

    def shares_to(self, destination: int) -> Sequence[tuple[Port, float]]:
        """Each exit's share of the packets, by which skipped time is counted. Changes nothing."""
        if split := _split_of(self, destination):
            return list(zip(split.exits, split.shares, strict=True))
        first = self.next_hop(destination)
        exits = [first, *self.other_next_hops(destination)] if first else []
        return [(port, 1 / len(exits)) for port in exits]

    def hashed_exit(self, packet: Packet) -> Port | None:
        """Of several that share, the one that this conversation always takes. Changes only the packet."""
        split = _split_of(self, packet.destination)
        return split.pick(packet, 0) if split and split.is_by_hash else None

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        """Choose an exit for a packet, `HOLD` it until `release`, or return None to drop it as `no_route`."""
        return self.next_hop(packet.destination)

    def divert(self, packet: Packet, came_by: Port | None, planned: Port) -> Decision:
        """The table's exit is down, congested or the way back, or the packet has made `most_hops`."""
        return planned if planned.up else self.forward(packet, came_by)

    def start(self) -> None:
        """The node has booted."""

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        """A data packet has arrived from a neighbour, for this node or another."""

    def on_drop(self, packet: Packet, reason: str, port: Port | None) -> None:
        """A data packet was dropped at this node, or on the exit `port`."""

    def on_message(self, port: Port, message: Any) -> None:
        """A neighbour's control message has arrived."""

    def on_signal(self, port: Port) -> None:
        """`port.up` has changed."""

    def on_metric(self, port: Port) -> None:
        """`port.metric` has changed, and perhaps `port.is_drained`."""

    def on_new_port(self, port: Port) -> None:
        """A link was added during the run. It is already in `ports`, and in `exits` if it is one."""

    def on_port_gone(self, port: Port) -> None:
        """A port that has been down since its contact ended has left `ports` and `exits`."""

    def on_drift(self) -> None:
        """Each second, on links that move: their ports have new latencies, costs and metrics."""

    def on_map(self) -> None:
        """`self.map` has changed. Only for a router that sees the live map."""

    def estimates(self, port: Port) -> Sequence[float] | None:
        """Q for each destination by way of this exit, in ms, for the view and the record. Changes nothing."""
        return None

    def load_price(self, port: Port) -> float:
        """What this exit now adds to its cost because of load, in ms, for the view and the record."""
        return 0.0

    def save_state(self) -> Mapping[str, ArrayLike]:
        """What this node has learned, as named arrays. Changes nothing."""
        return {}

    def load_state(self, arrays: dict[str, NDArray[Any]]) -> None:
        """Take over what `save_state` gave at this node. Called just after the first `start`.

        A router that saves nothing gets an earlier run's `estimates`: a row for each place in `exits`.
        """

    @property
    def now(self) -> float:
        return (self._node_services.now - self._node_services.skipped) / MS

    def send(self, port: Port, message: object, size: float = 64) -> None:
        """Send a control message of `size` bytes. It is not copied, so do not change it afterwards."""
        self._node_services.send_message(port, message, round(size))

    def after(self, delay: float, callback: Callable[..., object], *arguments: object) -> None:
        """Call back once, unless the node crashes first."""
        call = partial(callback, *arguments) if arguments else callback
        self._node_services.set_timer(round(min(delay * MS, NEVER)), call)

    def release(self, destination: int | None = None) -> None:
        """Offer the packets held for a destination, or for all, to `forward` again."""
        self._node_services.release(None if destination is None else int(destination))


def handed_to(kind: type[Router]) -> list[str]:
    """What such a router is given that no real one has."""
    privileges = {
        "start-up map": kind.sees == "start-up map",
        "live map": kind.sees == "live map",
        "demands": kind.sees_demands,
        "shared state": kind.Shared.joins_nodes(),
    }
    return [name for name, is_given in privileges.items() if is_given]


def _split_of(router: Router, destination: int) -> Split | None:
    entry = router.exit_table[destination] if destination < len(router.exit_table) else None
    return None if isinstance(entry, Port) else entry or router.forwarding_table.get(destination)
