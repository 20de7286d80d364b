"""The routes of an idle network: Q-routing whose echoes are batched, and cover every destination.

With x this node, y a neighbour and d a destination:

    c(x,y)   = latency + transmit time + a penalty for loss, all measured
    Q(d,y)   = c(x,y) + V_y(d)
    V_x(d)   = min over y of Q(d,y), and V_d(d) = 0

This part deals with faults, and says nothing but hello while there are none.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from operator import itemgetter
from typing import Any

from emulator.formats.learned_tables import Arrays
from emulator.routers.interface import DRAINED_MS, Router
from emulator.routers.learners.q_multipath.adjacency import (
    ESTIMATE_BYTES,
    HELLO_BYTES,
    Hello,
    Neighbour,
    note_due_hellos,
    slowest_byte_time,
    tell_all,
)
from emulator.routers.learners.q_multipath.loop_avoidance import doubt_ms
from emulator.routers.learners.q_multipath.settings import SplitSettings
from emulator.routers.port import Port

URGENT_GAP_MS = 1.0
SHORTEST_LOOP_HOPS = 3
LEAST_HELLOS_TO_GIVE_UP = 1.5
MISSED_HELLOS_TO_SUSPECT = 2.05
# Equal routes differ by rounding, which is no reason to switch.
TIE_MS = 1e-9

# Destination, V, hops, and the next hop's node (which poisons the estimate for that neighbour).
Estimate = tuple[int, float, int, int]
# A message. Its flag says whether the news is urgent. Millions are made, so it is a plain tuple.
EstimateUpdate = tuple[Hello, list[Estimate], bool]


class Advertised:
    """The estimate last sent for each destination."""

    def __init__(self, count: int) -> None:
        self.value = array("d", [inf]) * count
        self._hops, self._next_node = array("i", [0]) * count, array("i", [-1]) * count

    def __getitem__(self, d: int) -> Estimate:
        return d, self.value[d], self._hops[d], self._next_node[d]

    def everything(self) -> list[Estimate]:
        return [self[d] for d, value in enumerate(self.value) if value < inf]

    def update(self, estimates: list[Estimate]) -> None:
        for d, value, hops, next_node in estimates:
            self.value[d], self._hops[d], self._next_node[d] = value, hops, next_node


@dataclass
class LostRoute:
    """A route as it was when it was withdrawn or drained."""

    at: float
    value: float
    hops: int
    look_again_at: float = inf


class IdleRoutes(Router):
    settings: SplitSettings
    revision: int = 0

    def start(self) -> None:
        count = self.endpoint_count
        self.neighbours = {port: self._neighbour_on(port) for port in self.ports}
        self.usable = [y for y in self.neighbours.values() if y.port.is_exit and y.usable]
        # Arrays, as millions of float objects would scatter the heap and slow everything down.
        self.value = array("d", [inf]) * count
        self.hops, self.usual_hops = (array("i", [0]) * count for _ in range(2))
        self.advertised = Advertised(count)
        self.best: list[Neighbour | None] = [None] * count
        self.lost: dict[int, LostRoute] = {}
        self.drained: dict[int, LostRoute] = {}
        self.urgent: set[int] = set()
        self.moved: set[int] = set()
        self.unadvertised: set[int] = set()
        if self.node < count:
            self.value[self.node] = 0.0
            self.urgent.add(self.node)
        self.booted_at = self.next_echo_at = self.next_batch_at = self.now
        self.echo_is_due = self.batch_is_due = False
        self.last_echo_time = self._whole_echo_time()
        self._echo_soon()
        self.batch_phase = self.random.uniform(0, self.settings.batch_ms)
        self.after(self.random.uniform(0, self.settings.hello_ms), self._hello_timer)
        self.after(self.settings.hold_ms, self.release)

    def _neighbour_on(self, port: Port) -> Neighbour:
        return Neighbour(port, self.now, self.settings.hello_ms, self.settings.drift, self.endpoint_count)

    # Forwarding

    def next_hop(self, destination: int) -> Port | None:
        best = self.best[destination]
        return best.port if best else None

    def waits_for_route(self, d: int) -> bool:
        """Whether a packet with no exit is worth holding."""
        lost = self.lost.get(d)
        waited = self.now - (lost.at if lost else self.booted_at)
        return self.best[d] is not None or waited < self.settings.hold_ms - 1e-6

    def is_usable(self, port: Port) -> bool:
        """Whether packets may take this exit, as far as signals and hellos tell."""
        return self.neighbours[port].usable and not self.neighbours[port].is_suspect

    def on_route_changes(self, destinations: Iterable[int]) -> None:
        """Their estimates change, or which exits they may use."""

    def on_hello_timer(self) -> None:
        """For other work that needs doing now and then, without a timer of its own."""

    def downstream(self, d: int) -> list[tuple[float, Port]]:
        """Neighbours nearer to d than this node is, by their delay with an empty queue."""
        own = self.lost[d].value if d in self.lost else self.value[d]
        choices = [
            (y.cost + y.value[d], y.port) for y in self.usable if y.value[d] < own and not y.is_suspect
        ]
        choices.sort(key=itemgetter(0))
        return choices

    # Learning

    def on_message(self, port: Port, message: Any) -> None:
        y = self.neighbours[port]
        update: EstimateUpdate = message
        hello, estimates, urgent = update
        if y.is_reboot(hello):
            self._forget(y)
        if not y.receive_hello(hello, self.now):
            return
        self._price(y)
        if y.is_suspect:
            self._suspect(y, False)
        if hello.is_full_update and port.is_exit:
            listed = {estimate[0] for estimate in estimates}
            gone = [(d, inf, 0, -1) for d, value in enumerate(y.value) if value < inf and d not in listed]
            estimates, urgent = estimates + gone, True
        if estimates:
            self._learn(y, estimates, urgent)
        if y.owes_reply:
            self._echo_soon()

    def _learn(self, y: Neighbour, estimates: list[Estimate], urgent: bool) -> None:
        self.revision += bool(estimates)
        self.on_route_changes(map(itemgetter(0), estimates))
        for d, value, hops, next_node in estimates:
            if d == self.node:
                continue
            # No route has as many hops as there are nodes, so a loop that forms after all still ends.
            withdrawn = value == inf or hops + 1 >= self.node_count
            y.value[d] = inf if withdrawn or next_node == self.node else value
            y.hops[d] = hops
            if self.best[d] is y and withdrawn:
                self._lose(d)
            elif self.best[d] is y or y.cost + y.value[d] < self.value[d]:
                self._choose(d, urgent)

    def _price(self, y: Neighbour) -> None:
        """Bring c(x,y) up to date with what has been measured."""
        cost = y.measured_cost(self.settings.loss_penalty_ms)
        if cost == y.cost or not y.port.is_exit:
            return
        # Loss and drift change all the time, so their news goes in batches.
        is_drift = abs(cost - y.cost) < 2 * self.settings.drift * (y.cost % DRAINED_MS)
        urgent, y.cost = not (y.loss or is_drift), cost
        self.revision += 1
        self.usable = [z for z in self.neighbours.values() if z.port.is_exit and z.cost < inf]
        self.on_route_changes(d for d, value in enumerate(y.value) if value < inf)
        for d, value in enumerate(y.value):
            if value < inf:
                if self.best[d] is y and cost == inf:
                    self._lose(d)
                elif self.best[d] is y or cost + value < self.value[d]:
                    self._choose(d, urgent)

    def _choose(self, d: int, urgent: bool) -> None:
        """V(d) = min Q(d,y)."""
        best = old = self.best[d]
        least = as_before = best.cost + best.value[d] if best else inf
        for y in self.usable:
            q = y.cost + y.value[d]
            if q < least - TIE_MS:
                best, least = y, q
        if DRAINED_MS / 2 < as_before - self.value[d] < inf:
            self.drained[d] = LostRoute(self.now, self.value[d], self.hops[d])
        if best and best is not old and d in self.drained:
            # A drained route still works, so it serves for as long as the other may lead back here.
            if as_before == inf or self._can_trust(d, best, self.drained[d]):
                del self.drained[d]
            else:
                best, least = old, as_before
        if best is None or least == inf:
            if self.best[d]:
                self._lose(d)
        elif d not in self.lost or self._can_trust(d, best, self.lost[d]):
            hops = best.hops[d] + 1
            is_new = self.best[d] is None
            if least != self.value[d] or hops != self.hops[d] or best is not self.best[d]:
                # Load makes routes somewhat longer. Far longer is a loop, best counted out at once.
                if urgent or is_new:
                    self.usual_hops[d] = hops
                may_loop = hops > 2 * self.usual_hops[d] + SHORTEST_LOOP_HOPS
                self._set_route(d, best, least, hops, urgent or is_new or may_loop)
            if is_new:
                self.lost.pop(d, None)
                self.release(d)

    def _lose(self, d: int) -> None:
        """Withdraw the route first, even with another at hand: that one may lead back through this node."""
        self.lost[d] = LostRoute(self.now, self.value[d], self.hops[d])
        self._set_route(d, None, inf, 0, urgent=True)
        self.after(self.settings.hold_ms, self.release, d)
        self._choose(d, urgent=True)

    def _can_trust(self, d: int, y: Neighbour, lost: LostRoute) -> bool:
        """Whether the news would have come round by now, if y's route led through this node."""
        pause = URGENT_GAP_MS + self._whole_echo_time()
        trusted_at = lost.at + doubt_ms(lost.value, y.cost + y.value[d], y.hops[d] - lost.hops, pause)
        if self.now >= trusted_at - 1e-6:
            return True
        if trusted_at < lost.look_again_at:
            lost.look_again_at = trusted_at
            self.after(trusted_at - self.now, self._look_again, d, lost)
        return False

    def _look_again(self, d: int, lost: LostRoute) -> None:
        lost.look_again_at = inf
        if self.lost.get(d) is lost or self.drained.get(d) is lost:
            self.on_route_changes([d])
            self._choose(d, urgent=True)

    def _set_route(self, d: int, best: Neighbour | None, value: float, hops: int, urgent: bool) -> None:
        self.best[d], self.value[d], self.hops[d] = best, value, hops
        self.revision += 1
        if not self.is_relay:
            return
        if urgent:
            self.urgent.add(d)
            self._echo_soon()
        else:
            self.moved.add(d)
            self._batch_soon()

    def estimates(self, port: Port) -> list[float]:
        y = self.neighbours[port]
        return [y.cost + value for value in y.value]

    def load_state(self, arrays: Arrays) -> None:
        for place, row in zip(arrays["exits"], arrays["estimates"].tolist(), strict=True):
            port = self.exits[place]
            heard = [(d, max(q - port.cost, 0.0), 0, -1) for d, q in enumerate(row) if q < inf]
            self._learn(self.neighbours[port], heard, urgent=True)

    # Links coming and going

    def on_signal(self, port: Port) -> None:
        y = self.neighbours[port]
        y.start_over()
        self._forget(y)
        self._echo_soon()

    def on_metric(self, port: Port) -> None:
        self._price(self.neighbours[port])

    def on_new_port(self, port: Port) -> None:
        y = self.neighbours[port] = self._neighbour_on(port)
        if port.is_exit and y.usable:
            self.usable.append(y)
        self._echo_soon()

    def on_port_gone(self, port: Port) -> None:
        self._forget(self.neighbours.pop(port))

    def _suspect(self, y: Neighbour, is_suspect: bool) -> None:
        """Packets avoid a link whose hellos are overdue, or wait, until it speaks or is declared cut."""
        if is_suspect != y.is_suspect:
            y.is_suspect = is_suspect
            self.on_route_changes(range(self.endpoint_count))
            self.release()

    def _check_liveness(self, y: Neighbour) -> None:
        hello_ms, echo_time = self.settings.hello_ms, self._whole_echo_time()
        if y.has_gone_silent(self.now, self._dead_after(), echo_time):
            self._forget(y)
            self._echo_soon()
        self._suspect(y, y.is_overdue(self.now, MISSED_HELLOS_TO_SUSPECT * hello_ms, echo_time))

    def _forget(self, y: Neighbour) -> None:
        self._learn(y, [(d, inf, 0, -1) for d, value in enumerate(y.value) if value < inf], urgent=True)
        self._price(y)

    # Echoes

    def _hello_timer(self) -> None:
        now = self.now
        if note_due_hellos(self.neighbours, now, self._silence_to_check()):
            self._batch_soon()
        echo_time = self._whole_echo_time()
        if echo_time < self.last_echo_time:
            # A slow link has sped up, so the pauses that were worked out for it are over.
            self.next_echo_at = self.next_batch_at = now
            self.echo_is_due = False
        self.last_echo_time = echo_time
        if self.next_echo_at > now + URGENT_GAP_MS:
            # News waits for the slowest link, but the other links' hellos must not.
            self._echo(set(), urgent=True)
        self._echo_soon()
        self.on_hello_timer()
        self.after(self.settings.hello_ms, self._hello_timer)

    def _silence_to_check(self) -> float:
        """After this long, a neighbour could be overdue before the hello timer next fires."""
        hello_ms = self.settings.hello_ms
        return min(self._dead_after(), MISSED_HELLOS_TO_SUSPECT * hello_ms) - hello_ms

    def _dead_after(self) -> float:
        return max(self.settings.dead_ms, LEAST_HELLOS_TO_GIVE_UP * self.settings.hello_ms)

    def _batch_soon(self) -> None:
        """Batches stop while nothing moves or falls silent, as is usual on a large network."""
        if not self.batch_is_due:
            self.batch_is_due = True
            self.after((self.batch_phase - self.now) % self.settings.batch_ms, self._batch)

    def _batch(self) -> None:
        """Check each silent link, then tell what has moved: large moves now, small ones once they settle."""
        now, settings = self.now, self.settings
        silence_to_check, is_busy = self._silence_to_check(), False
        for y in self.neighbours.values():
            if y.is_silent(now, silence_to_check) or y.is_suspect:
                self._check_liveness(y)
                is_busy = True
        if (self.moved or self.unadvertised) and now >= self.next_batch_at and not self.urgent:
            large = {d for d in self.moved if self._has_moved_far(d)}
            settled, self.unadvertised, self.moved = self.unadvertised - self.moved, self.moved - large, set()
            if settings.drift:
                self.unadvertised.clear()
            self.next_batch_at = now + self._echo(large | settled, urgent=False) / settings.control_share
        self.batch_is_due = is_busy or bool(self.moved or self.unadvertised)
        if self.batch_is_due:
            self.after(settings.batch_ms, self._batch)

    def _has_moved_far(self, d: int) -> bool:
        advertised, estimate = self.advertised[d], self._estimate(d)
        return (
            estimate[2:] != advertised[2:]
            or abs(estimate[1] - advertised[1]) > self.settings.threshold * advertised[1]
        )

    def _echo_soon(self) -> None:
        if not self.echo_is_due:
            self.echo_is_due = True
            self.after(max(self.next_echo_at - self.now, 0), self._echo_urgently)

    def _echo_urgently(self) -> None:
        news, self.urgent, self.echo_is_due = self.urgent, set(), False
        self.next_echo_at = self.now + max(self._echo(news, urgent=True), URGENT_GAP_MS)

    def _echo(self, destinations: set[int], urgent: bool) -> float:
        """Returns how long the slowest link takes over those of these estimates that are news."""
        news = [
            estimate for d in sorted(destinations) if (estimate := self._estimate(d)) != self.advertised[d]
        ]
        self.advertised.update(news)
        return tell_all(self.neighbours, news, self.advertised.everything, urgent, self.now, self.send)

    def _estimate(self, d: int) -> Estimate:
        best = self.best[d]
        return d, self.value[d], self.hops[d], best.port.neighbour if best else -1

    def _whole_echo_time(self) -> float:
        return (HELLO_BYTES + ESTIMATE_BYTES * self.endpoint_count) * slowest_byte_time(self.ports)
