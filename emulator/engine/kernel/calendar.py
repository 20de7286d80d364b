"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So the node with the
earliest pending event, at t, may run up to t plus its own least incoming latency, its lookahead, without
hearing from anyone. That stretch is its turn, and costs one waking.

Every node sees its events in the order (time, origin, the origin's counter), however the turns fall.
That order decides results: changing it changes every digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from heapq import heappop, heappush
from typing import Any, Final

from emulator.engine.kernel.events import Handler, Pending, drop_first, push
from emulator.engine.kernel.wakeup import Wakeup
from emulator.network.units import NEVER

_AWAKE: Final = -(2**61)
# Compiled code finds a `Final` name without a look-up.
_push: Final = heappush
_pop: Final = heappop
_COUNTER_BITS: Final = 40
# Origins are FAULTS, then the nodes by index, then the traffic entries.
FAULTS: Final = -1


class LocalTime:
    """A task's own time, in ns. Between pauses, each task is at a different one."""

    __slots__ = ("now",)

    def __init__(self) -> None:
        self.now = 0


def first_order(origin: int) -> int:
    return origin << _COUNTER_BITS


class Inbox(Wakeup):
    """One task's events, earliest first. Awaiting it sleeps until some of them are safe to handle."""

    __slots__ = ("_agenda", "_due", "_events", "_horizon", "_index_bits", "_lookahead", "index")

    def __init__(self, agenda: list[int], index: int, index_bits: int) -> None:
        super().__init__()
        self.index = index
        self._index_bits = index_bits
        self._agenda = agenda
        self._events: list[Pending] = []
        self._due = _AWAKE
        self._lookahead = NEVER
        # When the task wakes, the events before this are safe to handle.
        self._horizon = 0

    def put(self, time: int, order: int, handler: Handler, item: Any, port: Any) -> None:
        event = Pending(time, order, handler, item, port)
        push(self._events, event)
        if time < self._due:
            self._book(event)

    def handle_due(self, clock: LocalTime) -> None:
        events, horizon = self._events, self._horizon
        while events and (event := events[0]).time < horizon:
            drop_first(events)
            clock.now, handler = event.time, event.handler
            handler(event.item, event.port)

    def __await__(self) -> Any:
        self._book_first()
        return self.sleep()

    def _book_first(self) -> None:
        if self._events:
            self._book(self._events[0])
        else:
            self._due = NEVER

    def _book(self, event: Pending) -> None:
        self._due = event.time
        if not event.is_booked:
            event.is_booked = True
            _push(self._agenda, event.time << self._index_bits | self.index)

    def items(self) -> list[object]:
        return [event.item for event in self._events]

    def withdraw(self, origin: int, is_unwanted: Callable[[Pending], bool] = bool) -> list[Pending]:
        """Takes out the events that one origin has put here, or some of them. Only while the task sleeps."""
        kept: list[Pending] = []
        withdrawn: list[Pending] = []
        for event in self._events:
            if event.order >> _COUNTER_BITS == origin and is_unwanted(event):
                withdrawn.append(event)
            else:
                push(kept, event)
        self._events = kept
        self._book_first()
        return withdrawn


class Calendar:
    def __init__(self, lookaheads: list[int], longest_turn: int = NEVER) -> None:
        self.now = 0
        # The one context of the inboxes' tasks.
        self.context = copy_context()
        # A heap of the times at which inboxes are or were due, each with the inbox's index in its low bits.
        # So tasks that are due at one instant wake by their numbers.
        self._agenda: list[int] = []
        self._index_bits = len(lookaheads).bit_length()
        self._longest_turn = longest_turn
        self.inboxes = [Inbox(self._agenda, index, self._index_bits) for index in range(len(lookaheads))]
        self.set_lookaheads(lookaheads)

    def next_event_at(self) -> int:
        return min([inbox._events[0].time for inbox in self.inboxes if inbox._events], default=NEVER)

    def start_over(self, now: int) -> None:
        """Forget every event. Only while all the tasks sleep."""
        self.now = now
        self._agenda.clear()
        for inbox in self.inboxes:
            inbox._events.clear()
            inbox._due = NEVER

    def skip(self, length: int) -> None:
        """Move time and every event on, as if all had stood still. Only while all the tasks sleep."""
        events = [inbox._events.copy() for inbox in self.inboxes]
        self.start_over(self.now + length)
        for inbox, pending in zip(self.inboxes, events, strict=True):
            for event in pending:
                inbox.put(event.time + length, event.order, event.handler, event.item, event.port)

    def set_lookaheads(self, lookaheads: list[int]) -> None:
        for inbox, lookahead in zip(self.inboxes, lookaheads, strict=True):
            inbox._lookahead = min(lookahead, self._longest_turn)

    def run_until(self, stop: int) -> Awaitable[None]:
        """Run every event before `stop`."""
        loop = asyncio.get_running_loop()
        # One task cannot resume another, so a callback does. It runs before this task goes on.
        loop.call_soon(self._wake_until, stop, context=self.context)
        return asyncio.sleep(0)

    def _wake_until(self, stop: int) -> None:
        agenda, inboxes, bits = self._agenda, self.inboxes, self._index_bits
        last, low_bits = stop << bits, (1 << bits) - 1
        while agenda and (entry := agenda[0]) < last:
            _pop(agenda)
            inbox, due = inboxes[entry & low_bits], entry >> bits
            if inbox._due == due:
                horizon = due + inbox._lookahead
                inbox._horizon, inbox._due = horizon if horizon < stop else stop, _AWAKE
                inbox.wake()
                if inbox._due == _AWAKE:
                    # It never went back to sleep, so its task has failed or is cancelled.
                    break
        self.now = stop
