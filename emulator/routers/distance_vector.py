"""Distance-vector routing after RIP (RFC 2453), with triggered updates and poisoned reverse."""

from math import inf
from typing import Any, ClassVar

from pydantic import Field

from emulator.routers.hellos import Hello, Hellos
from emulator.routers.interface import Router
from emulator.routers.port import Port
from emulator.routers.presets import Presets, PresetSettings

HEADER_BYTES, ENTRY_BYTES = 4, 8
UNREACHABLE = (inf, 0)

# A distance, and its hops, which are what is counted to infinity.
Distance = tuple[float, int]


class DistanceVector(Router):
    """RIP-style distance vectors with triggered updates, poisoned reverse and BFD."""

    class Settings(PresetSettings):
        presets: ClassVar[Presets] = {
            "rip": {
                "update_ms": 30_000,
                "hello_ms": 30_000,
                "dead_ms": 180_000,
                "pause_ms": 5_000,
                "infinity": 16,
                "count_hops": True,
            }
        }
        update_ms: float = Field(1_000, ge=1, description="time between whole tables, with jitter")
        hello_ms: float = Field(300, ge=1, description="time between hellos")
        dead_ms: float = Field(900, ge=1, description="silence after which a link counts as cut")
        pause_ms: float = Field(
            5, ge=0.001, description="after a triggered update it waits from a fifth of this up to this"
        )
        infinity: int | None = Field(None, ge=2, description="in hops. By default the number of nodes")
        count_hops: bool = Field(False, description="every link costs 1")

    settings: Settings
    revision: int = 0

    def start(self) -> None:
        self.heard: dict[Port, dict[int, Distance]] = {port: {} for port in self.exits}
        self.distances: dict[int, Distance] = {self.node: (0.0, 0)}
        self.routes: dict[int, Port] = {}
        self.changed: set[int] = set()
        self.is_pausing = False
        self.hellos = Hellos(self, self.settings.hello_ms, self.settings.dead_ms, self.on_signal)
        self._update_periodically()

    def next_hop(self, destination: int) -> Port | None:
        return self.routes.get(destination)

    def on_new_port(self, port: Port) -> None:
        if port.is_exit:
            self.heard[port] = {}
        self.hellos.add(port)
        self.on_signal(port)

    def on_signal(self, port: Port) -> None:
        if self.hellos.works(port):
            # As RIP's request does, the empty vector asks for the neighbour's whole table.
            self.send(port, {}, HEADER_BYTES)
        if port.is_exit:
            forgotten, self.heard[port] = self.heard[port], {}
            self._choose(list(forgotten))

    def on_message(self, port: Port, message: Any) -> None:
        if isinstance(message, Hello):
            self.hellos.hear(port, message)
        elif not message:
            self._advertise(port, list(self.distances))
        elif self.hellos.works(port):
            self.heard[port].update(message)
            self._choose(list(message))

    def _choose(self, destinations: list[int]) -> None:
        infinity = self.settings.infinity or self.node_count
        for d in destinations:
            if d == self.node:
                continue
            best, route = UNREACHABLE, None
            for port, heard in self.heard.items():
                distance, hops = heard.get(d, UNREACHABLE)
                offer = distance + (1 if self.settings.count_hops else port.metric), hops + 1
                if offer[1] < infinity and offer < best:
                    best, route = offer, port
            if best != self.distances.get(d, UNREACHABLE) or route is not self.routes.get(d):
                self.distances[d] = best
                self.routes.pop(d, None)
                if route:
                    self.routes[d] = route
                self.changed.add(d)
                self.revision += 1
        if self.changed and not self.is_pausing:
            self.is_pausing = True
            self.after(0, self._trigger)

    def _trigger(self) -> None:
        changed, self.changed = sorted(self.changed), set()
        self.is_pausing = bool(changed)
        if changed:
            for port in self.ports:
                self._advertise(port, changed)
            self.after(self.settings.pause_ms * self.random.uniform(0.2, 1), self._trigger)

    def _update_periodically(self) -> None:
        for port in self.ports:
            self._advertise(port, list(self.distances))
        self.after(self.settings.update_ms * self.random.uniform(5 / 6, 7 / 6), self._update_periodically)

    def _advertise(self, port: Port, destinations: list[int]) -> None:
        if port.is_entry:
            poisoned = {
                d for d in destinations if d in self.routes and self.routes[d].neighbour == port.neighbour
            }
            vector = {d: UNREACHABLE if d in poisoned else self.distances[d] for d in destinations}
            self.send(port, vector, HEADER_BYTES + ENTRY_BYTES * len(vector))
