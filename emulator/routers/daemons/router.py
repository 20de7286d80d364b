"""A node whose routes are a daemon's. Its frames cross the links, and its kernel's table forwards packets."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar

from emulator.linux.addresses import FIRST_NODE
from emulator.linux.netlink import NetworkStack
from emulator.network.packet import Packet
from emulator.routers.daemons.fleet import Box, DaemonFleet
from emulator.routers.daemons.frames import EthernetFrame, RoutingUpdate, SeenAdvertisements, frame_of
from emulator.routers.daemons.orders import Plug, Step, Write, home_of
from emulator.routers.daemons.settings import DaemonSettings
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port
from emulator.routers.processes import Deed
from emulator.routers.protocols.ecmp import by_hash


class DaemonRouter(Router):
    """A subclass says how its daemons are started and configured."""

    # The program that tells the version.
    program: ClassVar[str]
    greatest_metric: ClassVar[int]
    can_refuse_transit: ClassVar[bool] = False

    settings: DaemonSettings
    shared: DaemonFleet
    box: Box
    follows_metrics = True
    keeps_order = True
    revision: int = 0
    news = 0

    def __init_subclass__(cls) -> None:
        cls.Shared = type(f"{cls.__name__}DaemonFleet", (DaemonFleet,), {"kind": cls})

    @classmethod
    def meeting_time(cls, settings: DaemonSettings) -> float:
        """The seconds that two neighbours may take to find each other."""
        return 2 * settings.protocol_timers[0]

    @abstractmethod
    def start_steps(self) -> list[Step]: ...

    @abstractmethod
    def port_steps(self, ports: list[Port], are_new: bool) -> list[Step]:
        """For ports that are new, or have new metrics."""

    def boot_steps(self) -> list[Step]:
        files = (Write(path, file.text) for path, file in self.own_files.items())
        return [*files, *(Plug(port.arc) for port in self.ports), *self.start_steps()]

    def start(self) -> None:
        self.home = home_of(self.node)
        self.whole_file = self.shared.whole_files.get(self.node)
        added = self.settings.config, self.shared.additions.get(self.node)
        # By their paths in the namespace.
        self.own_files = {
            f"{self.home}/own{at}.conf": one for at, one in enumerate((self.whole_file, *added)) if one
        }
        self._by_arc = {port.arc: port for port in self.ports}
        self._routes: list[list[Port]] = [[]] * self.endpoint_count
        self._latest_read = self._routes
        self._reweighed: list[Port] = []
        self._seen = SeenAdvertisements()
        # When each port last had a frame, if it has had one since its latest signal.
        self._heard_at: dict[Port, float] = {}
        self.shared.boot(self)

    def next_hop(self, destination: int) -> Port | None:
        return next(iter(self._working(destination)), None)

    def other_next_hops(self, destination: int) -> list[Port]:
        return self._working(destination)[1:]

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        equal = self._working(packet.destination)
        return by_hash(equal, packet, self.node) if len(equal) > 1 else next(iter(equal), None)

    def hashed_exit(self, packet: Packet) -> Port | None:
        return by_hash(self._working(packet.destination), packet, self.node)

    def on_message(self, port: Port, message: Any) -> None:
        self.news += self._seen.take(message)
        self._heard_at[port] = self.now
        self.box.hand_over(port.arc, message.data)
        if self.shared.on_frame:
            self.shared.on_frame(port.arc ^ 1, message.data)

    def on_signal(self, port: Port) -> None:
        self.news += 1
        self._heard_at.pop(port, None)
        self.box.set_carrier(port.arc, port.up)
        self._install(self._routes)

    def on_metric(self, port: Port) -> None:
        self.news += 1
        self.shared.changed.add(port.arc)
        # A node's drain is one change to its configuration, and not one for each port.
        if not self._reweighed:
            self.after(0, self._set_metrics)
        self._reweighed.append(port)

    def on_new_port(self, port: Port) -> None:
        self._by_arc[port.arc] = port
        self.shared.order(self, [Plug(port.arc), *self.port_steps([port], are_new=True)])

    def on_device(self, arc: int) -> None:
        self.box.set_carrier(arc, self._by_arc[arc].up)

    def expiry(self, ahead: float) -> tuple[float, Port] | None:
        """The port whose dead timer may have run out by `ahead` ms from now, and at most how long before."""
        hello, dead = self.settings.detection
        # Only a hello restarts the timer, and the last frame may have come almost an interval after one.
        least, most = max(dead - hello, 1.5 * hello), self.settings.reaction_ms
        silences = ((self.now + ahead - at, port) for port, at in self._heard_at.items())
        overdue = [(silence - least, port) for silence, port in silences if least <= silence <= most]
        return min(overdue, key=itemgetter(0), default=None)

    def frame_deed(self, arc: int, data: bytes) -> Deed:
        frame: EthernetFrame = frame_of(data)
        self._seen.take(frame)
        send = partial(self.send, self._by_arc[arc], frame, len(data))
        return Deed(self.node, send, isinstance(frame, RoutingUpdate))

    def route_deeds(self, stack: NetworkStack) -> Iterator[Deed]:
        table = stack.routes()
        ports = {index: self._by_arc[arc] for arc, (_, index) in self.box.devices.items()}
        lengths = sorted({length for length, _ in table}, reverse=True)
        routes = []
        for address in range(FIRST_NODE, FIRST_NODE + self.endpoint_count):
            prefixes = ((length, address & -(2 ** (32 - length))) for length in lengths)
            interfaces = next((table[prefix] for prefix in prefixes if prefix in table), ())
            routes.append([ports[index] for index in sorted(interfaces) if index in ports])
        if routes != self._latest_read:
            self._latest_read = routes
            yield Deed(self.node, partial(self._install, routes), True)

    def _set_metrics(self) -> None:
        ports, self._reweighed = self._reweighed, []
        self.shared.order(self, self.port_steps(ports, are_new=False))

    def _install(self, routes: list[list[Port]]) -> None:
        self.revision += 1
        self._routes = routes
        self.exit_table[:] = [hops[0] if len(hops) == 1 and hops[0].up else None for hops in routes]

    def _working(self, destination: int) -> list[Port]:
        """As in a router's hardware, a next hop goes with its carrier."""
        return [port for port in self._routes[destination] if port.up]
