"""Notes each change of a route at the event that makes it, and what led to that event.

A run that has a witness is played by nodes of their own kind, so no other run pays for it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, Literal, NamedTuple

from emulator.engine.kernel.wire import Envelope
from emulator.engine.node import Node
from emulator.errors import quoted
from emulator.network.packet import Packet
from emulator.network.units import MS
from emulator.routers.interface import HOLD, RepairPath
from emulator.routers.port import Port
from emulator.scenario.plan import Plan

# The last is for a route that moves with no event that the router handles, as by its clock.
How = Literal["signal", "metric", "map", "message", "timer", "packet", "other"]
# The channels on which a node sends a destination's packets, the preferred one first.
Hops = tuple[int, ...]
# A message or a timer is as much work to follow as this many routes are to read.
_WORK_OF_AN_EVENT = 10
_LONGEST_LABEL = 40
_TIME_TO_ACT = 250 * MS


@dataclass(slots=True, eq=False)
class Stimulus:
    """Something that a router was given to handle. The timers that it sets are part of the handling.

    A signal, a metric or a real router's dead timer is of the node's own `link`. A message came by it from
    `sender`.
    """

    how: How
    node: int
    at: int
    link: str | None = None
    sender: int = -1
    sent_at: int = 0
    kind: str = ""
    # What the sender was handling.
    parent: "Stimulus | None" = None
    # The node was told of a change to the network, or changed its routes.
    is_alarm: bool = False
    follows_alarm: bool = False
    led_to_change: bool = False


class Stopgap(NamedTuple):
    """What a node does with packets for now, in place of its preferred hops. Held ones have no `hops`."""

    way: Literal["held", "other exit", "repair path"]
    hops: Hops


class Sidestep(NamedTuple):
    """A packet was held, or left by a channel that is not among its node's preferred hops."""

    at: int
    node: int
    destination: int
    channel: int | None


class RouteMove(NamedTuple):
    """By destination, a node's hops before and after one instant, and the costs that it advertises."""

    at: int
    node: int
    cause: Stimulus
    hops: dict[int, tuple[Hops, Hops]]
    costs: dict[int, tuple[float, float]]
    # Where one began, changed or ended: the hops that packets took before and take now, and the new one.
    stopgaps: dict[int, tuple[Hops, Hops, Stopgap | None]]

    def shifts(self) -> Iterator[tuple[Hops, Hops]]:
        yield from self.hops.values()
        yield from ((before, after) for before, after, _ in self.stopgaps.values())


def longest_pause(plan: Plan) -> int:
    """For how long a real router may still be acting on news. It is 0 for one whose causes are seen."""
    settings: Any = plan.router.settings
    return round(settings.longest_pause_ms * MS) + _TIME_TO_ACT if plan.router.is_real else 0


def _kind_of(message: object) -> str:
    """A plain tuple goes by its first item, if that is a label or a header."""
    if type(message) is tuple and message:
        if isinstance(first := message[0], str):
            return first[:_LONGEST_LABEL]
        if type(first).__module__ != "builtins":
            return type(first).__name__
    return type(message).__name__


class _Traced(NamedTuple):
    message: object
    stimulus: Stimulus


class RouteWitness:
    """It notes nothing until it `is_on`. At a pause, its reader takes away what it has noted."""

    def __init__(self) -> None:
        self.is_on = False
        # If not, it knows only of the preferred hops.
        self.follows_packets = True
        self.sidesteps: list[Sidestep] = []
        self.changed_at = 0
        # In routes read.
        self.work = 0
        self.stimuli: list[Stimulus] = []
        # By time and node.
        self.moves: dict[tuple[int, int], RouteMove] = {}
        self._nodes: list[WitnessedNode] = []

    def make_node(self, index: int, plan: Plan, *others: Any) -> Node:
        self._nodes.append(node := WitnessedNode(index, plan, *others))
        node.report_to(self, longest_pause(plan))
        return node

    def wake(self, now: int) -> tuple[list[list[Hops]], list[dict[int, Stopgap]]]:
        """Returns the routes and stopgaps from which the moves will start, by node and destination."""
        self.is_on = True
        self.look(now, is_thorough=True)
        self.moves, self.stimuli = {}, []
        return [node.hops.copy() for node in self._nodes], [node.stopgaps.copy() for node in self._nodes]

    def look(self, now: int, is_thorough: bool) -> None:
        """For routes that moved with no event. Only a thorough look reads routers with no `revision`."""
        for node in self._nodes:
            if is_thorough or node.router.revision is not None:
                node.read_routes(now, None)


class WitnessedNode(Node):
    __slots__ = (
        "_cause",
        "_costs",
        "_firsts",
        "_longest_pause",
        "_news",
        "_others",
        "_read_at",
        "_timers",
        "_witness",
        "hops",
        "stopgaps",
    )

    def report_to(self, witness: RouteWitness, longest_pause: int) -> None:
        self._witness = witness
        self.hops: list[Hops] = [()] * self.endpoint_count
        self.stopgaps: dict[int, Stopgap] = {}
        self._firsts, self._others = [-1] * self.endpoint_count, dict[int, Hops]()
        self._costs: dict[int, float] = {}
        # The revision of the routes as they were last read.
        self._read_at: object = None
        # What is being handled, and the timers by which that has come this far.
        self._cause: Stimulus | None = None
        self._timers: tuple[object, ...] = ()
        self._longest_pause = longest_pause
        # The latest that a real router was given to react to.
        self._news: Stimulus | None = None

    def receive(self, item: Any, came_by: Any) -> None:
        revision = self.router.revision
        Node.receive(self, item, came_by)
        if self._witness.is_on and (revision is None or revision != self.router.revision):
            if revision is None and not self.router.learns_from_packets:
                self.read_routes(self.now, None, only=item.destination)
            else:
                self.read_routes(self.now, Stimulus("packet", self.index, self.now))

    def carry_out(self, decision: object, packet: Packet, came_by: Port | None) -> None:
        witness, destination = self._witness, packet.destination
        if witness.is_on and witness.follows_packets and destination not in self.stopgaps:
            channel = self.exit_channels.get(decision) if isinstance(decision, Port) else None
            if channel.index not in self.hops[destination] if channel else decision is HOLD:
                index = channel.index if channel else None
                witness.sidesteps.append(Sidestep(self.now, self.index, destination, index))
        Node.carry_out(self, decision, packet, came_by)

    def receive_message(self, envelope: Envelope, port: Port) -> None:
        heard = None
        if isinstance(traced := envelope.message, _Traced):
            envelope.message, heard = traced
            heard.at, heard.sent_at = self.now, heard.sent_at + self.skipped
        elif self._witness.is_on:
            heard = self._message(port, port.neighbour, self.index, traced)
            heard.sent_at -= round(envelope.flight_time * MS)
        self._handle(heard, Node.receive_message, self, envelope, port)

    def receive_signal(self, signals: tuple[bool, bool], port: Port) -> None:
        told = self._told("signal", port) if signals[0] != port.up else None
        self._handle(told, Node.receive_signal, self, signals, port)

    def receive_metric(self, setting: tuple[float, bool], port: Port) -> None:
        self._handle(self._told("metric", port), Node.receive_metric, self, setting, port)

    def receive_map(self, news: Any, port: None) -> None:
        self._handle(self._told("map", None), Node.receive_map, self, news, port)

    def receive_drift(self, news: None, port: None) -> None:
        self._handle(None, Node.receive_drift, self, news, port)

    def send_message(self, port: Any, message: object, size: int) -> None:
        if self._witness.is_on and port in self.channels:
            sent = self._message(port, self.index, port.neighbour, message)
            # Skipped time makes a message no older.
            sent.sent_at, sent.parent = self.now - self.skipped, self._cause
            message = _Traced(message, sent)
        Node.send_message(self, port, message, size)

    def set_timer(self, delay: int, callback: Callable[[], object]) -> None:
        Node.set_timer(self, delay, partial(self._ring, callback, self._cause, self._timers))

    def schedule(self, time: int, handler: Callable[..., None], first: object, second: object) -> None:
        Node.schedule(self, time, partial(self._handle, None, handler), first, second)

    def react(self, delay: int, deed: Callable[[], object]) -> None:
        """Nobody can see into a real router, so what it does is put down to its latest news, if fresh.

        A link that has been silent for its dead interval is news too.
        """
        now, news_at = self.now + delay, self._news.at if self._news else -inf
        if (expiry := self.router.expiry(delay / MS)) and now - expiry[0] * MS > news_at:
            self._news = Stimulus("timer", self.index, now, self.channels[expiry[1]].link.id)
        elif news_at < max(self._witness.changed_at, now - self._longest_pause):
            self._news = Stimulus("timer", self.index, now)
        Node.set_timer(self, delay, partial(self._follow, self._news, deed))

    def read_routes(self, now: int, cause: Stimulus | None, only: int | None = None) -> None:
        self._read_hops(now, cause, only)
        if self._witness.follows_packets:
            self._read_stopgaps(now, cause)

    def _read_stopgaps(self, now: int, cause: Stimulus | None) -> None:
        """They change with no new `revision`."""
        before, self.now = self.stopgaps, now
        with self.blaming:
            given = self.router.stopgaps() if self.running else {}
            if not (given or before):
                return
            self.stopgaps = {d: self._stopgap(one) for d, one in given.items() if d < self.endpoint_count}
        self._witness.work += len(given)
        if changed := {d for d, _ in before.items() ^ self.stopgaps.items()}:
            move = self._note_move(now, cause, {})
            for d in sorted(changed):
                old, new, hops = before.get(d), self.stopgaps.get(d), self.hops[d]
                taken = old.hops if old else move.hops.get(d, (hops,))[0]
                move.stopgaps[d] = move.stopgaps.get(d, (taken,))[0], new.hops if new else hops, new

    def _stopgap(self, given: object) -> Stopgap:
        if given is HOLD:
            return Stopgap("held", ())
        port = given.first_exit if isinstance(given, RepairPath) else given
        if port not in self.exit_channels:
            raise ValueError(f"`stopgaps` has {quoted(port)}, which is not one of this node's `exits`")
        return Stopgap("other exit" if port is given else "repair path", (self.exit_channels[port].index,))

    def _read_hops(self, now: int, cause: Stimulus | None, only: int | None) -> None:
        revision = self.routes.revision
        if revision is not None and revision == self._read_at:
            return
        self._read_at = revision
        wanted = range(self.endpoint_count) if only is None else range(only, only + 1)
        self._witness.work += len(wanted)
        firsts, others = self.routes.next_channels(wanted, now), dict[int, Hops]()
        for destination, channel in self.routes.other_channels(wanted, now):
            others[destination] = (*others.get(destination, ()), channel.index)
        if only is not None:
            others |= {d: hops for d, hops in self._others.items() if d != only}
        costs = self._cost_changes() if only is None else {}
        if firsts == self._firsts[wanted.start : wanted.stop] and others == self._others and not costs:
            return
        self._firsts[wanted.start : wanted.stop], self._others = firsts, others
        latest = {
            d: (first,) * (first >= 0) + others.get(d, ()) for d, first in enumerate(firsts, wanted.start)
        }
        move = self._note_move(now, cause, {d: hops for d, hops in latest.items() if hops != self.hops[d]})
        for destination, (before, after) in costs.items():
            move.costs[destination] = move.costs.get(destination, (before, after))[0], after

    def _cost_changes(self) -> dict[int, tuple[float, float]]:
        """A learner's change with every packet, and so are left out."""
        before, latest = self._costs, self.router.advertised_costs if self.running else {}
        if latest == before or self.router.learns_from_packets:
            return {}
        with self.blaming:
            self._costs = {d: float(latest[d]) for d in range(self.endpoint_count) if d in latest}
        return {d: (old, new) for d, new in self._costs.items() if (old := before.get(d, inf)) != new}

    def _note_move(self, now: int, cause: Stimulus | None, latest: dict[int, Hops]) -> RouteMove:
        """No time passes between the events of one instant, so their moves are one."""
        witness, cause = self._witness, cause or Stimulus("other", self.index, now)
        move = witness.moves.setdefault((now, self.index), RouteMove(now, self.index, cause, {}, {}, {}))
        for destination, hops in latest.items():
            before, _ = move.hops.pop(destination, (self.hops[destination], ()))
            self.hops[destination] = hops
            if hops != before:
                move.hops[destination] = before, hops
        if self.running and not cause.is_alarm:
            cause.is_alarm = True
            if cause.how != "message":
                witness.stimuli.append(cause)
        earlier: Stimulus | None = cause
        while earlier and not earlier.led_to_change:
            earlier.led_to_change, earlier = True, earlier.parent
        return move

    def _message(self, port: Port, sender: int, receiver: int, message: object) -> Stimulus:
        link = channel.link.id if (channel := self.channels.get(port)) else None
        return Stimulus("message", receiver, self.now, link, sender, self.now, _kind_of(message))

    def _told(self, how: How, port: Port | None) -> Stimulus | None:
        if not self.running or (port and port.is_gone):
            return None
        return Stimulus(
            how, self.index, self.now, self.channels[port].link.id if port else None, is_alarm=True
        )

    def _ring(
        self, callback: Callable[[], object], cause: Stimulus | None, timers: tuple[object, ...]
    ) -> None:
        """A timer is a stimulus of its own if it comes round again, or was set by the routine of before."""
        function = callback.func if isinstance(callback, partial) else callback
        timer = function if hasattr(function, "__self__") else getattr(function, "__code__", type(function))
        is_stale = not cause or not (
            cause.at >= self._witness.changed_at or cause.is_alarm or cause.follows_alarm
        )
        if is_stale or timer in timers:
            cause, timers = Stimulus("timer", self.index, self.now), ()
        self._timers = (*timers, timer)
        self._follow(cause, callback)
        self._timers = ()

    def _handle(self, cause: Stimulus | None, handler: Callable[..., object], *arguments: object) -> None:
        if cause and self._witness.is_on:
            self._witness.stimuli.append(cause)
        self._follow(cause, handler, *arguments)

    def _follow(self, cause: Stimulus | None, handler: Callable[..., object], *arguments: object) -> None:
        if self._witness.is_on and self.router.revision is None and not self.router.learns_from_packets:
            # What has moved since its last event is not this one's doing.
            self.read_routes(self.now, None)
        is_real = self._longest_pause > 0
        self._cause, news = cause, is_real and self.router.news
        handler(*arguments)
        self._cause = None
        if is_real and self.router.news != news:
            self._news = cause
        if self._witness.is_on:
            self._witness.work += _WORK_OF_AN_EVENT
            self.read_routes(self.now, cause)
