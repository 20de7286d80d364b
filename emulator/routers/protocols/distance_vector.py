"""Distance-vector routing after RIP (RFC 2453), with triggered updates and poisoned reverse."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil, inf
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, model_validator

from emulator.routers.declarations import NotInherited
from emulator.routers.interface import Router
from emulator.routers.liveness import TIMER_SLACK, paced
from emulator.routers.port import Port
from emulator.routers.presets import Presets, PresetSettings
from emulator.routers.protocols.bfd import BFD_BYTES, Hellos

# RFC 2453, 3.6 and 3.8.
HEADER_BYTES, ENTRY_BYTES, ENTRIES_A_MESSAGE = 4, 20, 25
GARBAGE_SHARE_OF_TIMEOUT = 120 / 180

# A distance, and its hops, which are what is counted to infinity.
Distance = tuple[float, int]
UNREACHABLE: Distance = (inf, 0)


class Request(NamedTuple):
    """For the whole table."""


class Response(NamedTuple):
    entries: dict[int, Distance]


@dataclass
class NeighbourTable:
    """What has been heard on one port, and what is owed to it."""

    metric: float
    entries: dict[int, Distance] = field(default_factory=dict)
    heard_at: dict[int, float] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)
    triggered_at: float = -inf
    triggered_bytes: int = 0
    updated_at: float = -inf


class DistanceVector(Router):
    """RIP-style distance vectors with triggered updates, poisoned reverse and BFD."""

    class Settings(PresetSettings):
        presets: ClassVar[Presets] = {
            "rip": {
                "update_ms": 30_000,
                "bfd": False,
                "dead_ms": 180_000,
                "pause_ms": 5_000,
                "infinity": 16,
                "count_hops": True,
                "keep_alternatives": False,
            }
        }
        on_moving_links: ClassVar[dict[str, Any]] = {"hello_ms": 500, "dead_ms": 1_500, "update_ms": 10_000}
        drift: float = Field(
            0.1, gt=0, description="the share by which a moving link's metric must change to count"
        )
        update_ms: float = Field(1_000, ge=1, description="time between whole tables, with jitter")
        bfd: bool = Field(
            True,
            description="hellos watch each link, as `hello_ms` implies. Without them, each route times out",
        )
        hello_ms: float = Field(300, ge=1, description="time between hellos, less up to a quarter")
        dead_ms: float = Field(
            900,
            ge=1,
            description="silence after which a link counts as cut, at least one hello; or a route times out",
        )
        pause_ms: float = Field(
            5, ge=0.001, description="after a triggered update it waits from a fifth of this up to this"
        )
        infinity: int | None = Field(
            None,
            ge=2,
            description="in hops, whatever the metrics. By default the number of nodes, which ends a count "
            "to infinity at once in a small network. Raise it to see the textbook's count",
        )
        count_hops: bool = Field(
            False, description="every link costs 1. `routes_optimal` still judges by metric or latency"
        )
        split_horizon: bool = Field(
            True, description="with poisoned reverse. Without it, even two nodes count to infinity"
        )
        keep_alternatives: bool = Field(
            True, description="remembers every neighbour's offer, and not only the one in use"
        )

        @model_validator(mode="before")
        @classmethod
        def _timing_hellos_asks_for_them(cls, given: Any) -> Any:
            keys = {str(key).casefold() for key in given} if isinstance(given, dict) else set()
            return {"bfd": True, **given} if "hello_ms" in keys and "bfd" not in keys else given

    settings: Settings
    follows_metrics = True
    keeps_order = True
    revision: int = 0
    _fills_exit_table = NotInherited()

    def start(self) -> None:
        settings = self.settings
        self.neighbours = {port: NeighbourTable(port.metric) for port in self.ports}
        self.distances: dict[int, Distance] = dict.fromkeys(self.own_destinations, (0.0, 0))
        self.routes: dict[int, Port] = {}
        self.exit_table[:] = [None] * self.endpoint_count if self._fills_exit_table else []
        self.changed_at: dict[int, float] = {}
        self.is_pausing = False
        self.hellos = None
        if settings.bfd:
            self.hellos = Hellos(self, settings.hello_ms, settings.dead_ms, BFD_BYTES, self._start_over)
        else:
            self._time_out()
        for port in self.exits:
            self._start_over(port)
        self._update_periodically()

    def next_hop(self, destination: int) -> Port | None:
        return self.routes.get(destination)

    def on_new_port(self, port: Port) -> None:
        self.neighbours[port] = NeighbourTable(port.metric)
        if self.hellos:
            self.hellos.add(port)
        self._start_over(port)

    def on_signal(self, port: Port) -> None:
        if self.hellos:
            self.hellos.on_signal(port)
        self._start_over(port)

    def on_port_gone(self, port: Port) -> None:
        del self.neighbours[port]
        if self.hellos:
            self.hellos.remove(port)

    def on_drift(self) -> None:
        for port, neighbour in self.neighbours.items():
            if abs(port.metric - neighbour.metric) > self.settings.drift * neighbour.metric:
                self.on_metric(port)

    def on_metric(self, port: Port) -> None:
        self.neighbours[port].metric = port.metric
        self._choose(list(self.neighbours[port].entries))

    def on_message(self, port: Port, message: Any) -> None:
        if self.hellos:
            self.hellos.on_message(port, message)
        if isinstance(message, Request):
            self._advertise(port, self.distances)
        elif isinstance(message, Response) and self._can_forward(port):
            known = self.neighbours[port].entries
            news = {d: distance for d, distance in message.entries.items() if known.get(d) != distance}
            known.update(news)
            if not self.hellos:
                self.neighbours[port].heard_at.update(dict.fromkeys(message.entries, self.now))
            self._choose(news)

    def _is_adjacent(self, port: Port) -> bool:
        return not self.hellos or self.hellos.is_adjacent(port)

    def _can_forward(self, port: Port) -> bool:
        return port.is_exit and port.up and self._is_adjacent(port)

    def _start_over(self, port: Port) -> None:
        """Forget what the neighbour said and, if the link works, ask for its table (3.9.1)."""
        if self._can_forward(port):
            self.send(port, Request(), message_bytes(1))
        self.neighbours[port].metric = port.metric
        forgotten, self.neighbours[port].entries = self.neighbours[port].entries, {}
        self._choose(forgotten)

    def _choose(self, destinations: Iterable[int]) -> None:
        """3.9.2: the next hop's news is taken even if worse, and another's only if better."""
        for d in destinations:
            if d == self.node:
                continue
            route = self.routes.get(d)
            best = self._offer(route, d) if route else UNREACHABLE
            for port in self.exits:
                if (offer := self._offer(port, d)) < best:
                    best, route = offer, port
            self._adopt(d, best, None if best is UNREACHABLE else route)
            if not self.settings.keep_alternatives:
                for port in self.exits:
                    if port is not route:
                        self.neighbours[port].entries.pop(d, None)

    def _offer(self, port: Port, d: int) -> Distance:
        distance, hops = self.neighbours[port].entries.get(d, UNREACHABLE)
        if distance == inf or hops + 1 >= (self.settings.infinity or self.node_count):
            return UNREACHABLE
        metric = 1 if self.settings.count_hops and not port.is_drained else self.neighbours[port].metric
        return distance + metric, hops + 1

    def _adopt(self, d: int, distance: Distance, route: Port | None) -> None:
        if distance == self.distances.get(d, UNREACHABLE) and route is self.routes.get(d):
            return
        self.distances[d], self.changed_at[d] = distance, self.now
        self.advertised_costs[d], _ = distance
        self.routes.pop(d, None)
        if route:
            self.routes[d] = route
        if self.exit_table:
            self.exit_table[d] = route
        self.revision += 1
        for neighbour in self.neighbours.values():
            neighbour.changed.add(d)
        if not self.is_pausing:
            self.is_pausing = True
            self.after(0, self._trigger)

    def _trigger(self) -> None:
        """3.10.1. A slow link's changes gather until it has sent the last ones."""
        self.is_pausing = any(neighbour.changed for neighbour in self.neighbours.values())
        for port, neighbour in self.neighbours.items():
            is_free = self.now >= neighbour.triggered_at + neighbour.triggered_bytes * port.byte_time
            if neighbour.changed and is_free:
                changed, neighbour.changed = sorted(neighbour.changed), set()
                neighbour.triggered_at, neighbour.triggered_bytes = self.now, message_bytes(len(changed))
                self._advertise(port, changed)
        if self.is_pausing:
            self.after(self.settings.pause_ms * self.random.uniform(0.2, 1), self._trigger)

    def _update_periodically(self) -> None:
        for port, neighbour in self.neighbours.items():
            interval = self._update_interval(port)
            if interval == self.settings.update_ms or self.now >= neighbour.updated_at + interval:
                neighbour.updated_at = self.now
                self._advertise(port, self.distances)
        self.after(self.settings.update_ms * self.random.uniform(5 / 6, 7 / 6), self._update_periodically)

    def _update_interval(self, port: Port) -> float:
        return paced(self.settings.update_ms, message_bytes(self.endpoint_count), port)

    def _time_out(self) -> None:
        """3.8: a route that is not heard again becomes unreachable, and is later no longer advertised."""
        dead_ms = wait = self.settings.dead_ms
        for port, neighbour in self.neighbours.items():
            timeout = dead_ms * self._update_interval(port) / self.settings.update_ms
            for d in list(neighbour.entries):
                if (left := neighbour.heard_at[d] + timeout - self.now) > TIMER_SLACK:
                    wait = min(wait, left)
                else:
                    del neighbour.entries[d]
                    self._choose([d])
        for d in [d for d, distance in self.distances.items() if distance is UNREACHABLE]:
            if (left := self.changed_at[d] + GARBAGE_SHARE_OF_TIMEOUT * dead_ms - self.now) > TIMER_SLACK:
                wait = min(wait, left)
            else:
                del self.distances[d]
        self.after(min(wait, GARBAGE_SHARE_OF_TIMEOUT * dead_ms), self._time_out)

    def _advertise(self, port: Port, destinations: Iterable[int]) -> None:
        if not (port.is_entry and self._is_adjacent(port)):
            return
        entries = [
            (d, UNREACHABLE if self._is_poisoned(d, port) else self.distances.get(d, UNREACHABLE))
            for d in destinations
            if self.is_relay or d == self.node
        ]
        for first in range(0, len(entries), ENTRIES_A_MESSAGE):
            some = dict(entries[first : first + ENTRIES_A_MESSAGE])
            self.send(port, Response(some), message_bytes(len(some)))

    def _is_poisoned(self, d: int, port: Port) -> bool:
        return self.settings.split_horizon and d in self.routes and self.routes[d].neighbour == port.neighbour


def message_bytes(entries: int) -> int:
    return HEADER_BYTES * ceil(entries / ENTRIES_A_MESSAGE) + ENTRY_BYTES * entries
