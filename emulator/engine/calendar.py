"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So once the
earliest pending event is at t, each node may run up to t plus its own least incoming latency, its
lookahead, without hearing from anyone. A window wakes each node that has such work once.

Every node sees its events in the order (time, origin, the origin's counter), however the windows fall.
That order decides results: changing it changes every digest.
"""

import asyncio
import statistics
from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import Any, Final

NEVER: Final = 2**62
_AWAKE: Final = -1
_COUNTER_BITS: Final = 40
# Origins are FAULTS, then the nodes by index, then the traffic entries.
FAULTS: Final = -1

# Time, order, and a handler with its two arguments.
Event = tuple[int, int, Callable[[Any, Any], None], Any, Any]


def first_order(origin: int) -> int:
    return origin << _COUNTER_BITS


def origin_of(event: Event) -> int:
    return event[1] >> _COUNTER_BITS


def _unreachable(item: object, port: object) -> None:
    raise AssertionError("no horizon lies past NEVER")


class Inbox:
    """One task's events, earliest first, and the future on which the task sleeps."""

    __slots__ = ("_agenda", "_index", "_new_future", "due", "events", "lookahead", "waiter")

    def __init__(self, index: int, agenda: list[tuple[int, int]]) -> None:
        self._index = index
        self._agenda = agenda
        self._new_future = asyncio.get_running_loop().create_future
        # The last event never runs; it saves the hot loop a test for an empty heap.
        self.events: list[Event] = [(NEVER, 0, _unreachable, None, None)]
        self.due = _AWAKE
        self.lookahead = NEVER
        self.waiter: asyncio.Future[int]

    def put(self, event: Event) -> None:
        heappush(self.events, event)
        if event[0] < self.due:
            self.due = event[0]
            heappush(self._agenda, (event[0], self._index))

    def sleep(self) -> asyncio.Future[int]:
        """Resolves to a horizon: the events before it are safe to run."""
        self.due = due = self.events[0][0]
        if due != NEVER:
            heappush(self._agenda, (due, self._index))
        self.waiter = waiter = self._new_future()
        return waiter

    def remove(self, unwanted: Callable[[Event], bool]) -> list[Event]:
        """Only between windows."""
        removed = [event for event in self.events if event[0] != NEVER and unwanted(event)]
        self.events[:] = [event for event in self.events if event[0] == NEVER or not unwanted(event)]
        heapify(self.events)
        return removed


class Calendar:
    def __init__(self, inboxes: int, widest_window: int = NEVER) -> None:
        self.now = 0
        # When each sleeping inbox is due. An entry that no longer matches its inbox is skipped.
        self._agenda: list[tuple[int, int]] = [(NEVER, 0)]
        self._widest_window = widest_window
        self._window = 1
        self.inboxes = [Inbox(index, self._agenda) for index in range(inboxes)]

    @property
    def next_due(self) -> int:
        """No event is earlier than this."""
        return self._agenda[0][0]

    def set_lookaheads(self, lookaheads: list[int]) -> None:
        for inbox, lookahead in zip(self.inboxes, lookaheads, strict=True):
            inbox.lookahead = min(lookahead, self._widest_window)
        # Any width is correct. The median keeps a few short links from shrinking every window.
        self._window = statistics.median_low(inbox.lookahead for inbox in self.inboxes)

    async def run_until(self, stop: int) -> None:
        """Run every event before `stop`."""
        agenda, inboxes, window = self._agenda, self.inboxes, self._window
        while (start := agenda[0][0]) < stop:
            end = min(start + window, stop)
            too_early = []
            while agenda[0][0] < end:
                due, index = entry = heappop(agenda)
                inbox = inboxes[index]
                if due == inbox.due:
                    horizon = start + inbox.lookahead
                    if due < horizon:
                        inbox.due = _AWAKE
                        inbox.waiter.set_result(horizon if horizon < stop else stop)
                    else:
                        too_early.append(entry)
            for entry in too_early:
                heappush(agenda, entry)
            # The loop runs callbacks in the order they were scheduled, and a node awaits only its
            # inbox, so every woken node is asleep again when this resumes.
            await asyncio.sleep(0)
        self.now = stop
