"""These need only pytest, so that `make kernel-test` can run them on other versions of Python."""

import asyncio
import random
import sys
from contextlib import asynccontextmanager
from itertools import permutations

import pytest

from emulator.engine.kernel.calendar import Calendar, LocalTime, first_order
from emulator.engine.kernel.convoy import Calling, Convoy
from emulator.engine.kernel.departures import Departures
from emulator.engine.kernel.heap import Heap
from emulator.engine.kernel.wakeup import Wakeup
from emulator.network.packet import Carried
from emulator.network.units import NEVER

NODES = 11


@asynccontextmanager
async def running(calendar):
    clocks = [LocalTime() for _ in calendar.inboxes]

    async def serve(inbox, clock):
        while True:
            await inbox
            inbox.handle_due(clock)

    async with asyncio.TaskGroup() as group:
        pairs = zip(calendar.inboxes, clocks, strict=True)
        tasks = [group.create_task(serve(*pair), context=calendar.context) for pair in pairs]
        await asyncio.sleep(0)
        yield clocks
        for task in tasks:
            task.cancel()


class Gossip:
    """Each event causes others, at its own node or at another, by a rule that depends on it alone."""

    def __init__(self, latencies, put):
        self.latencies, self.put = latencies, put
        self.orders = [first_order(node) for node in range(NODES)]
        self.seen = [[] for _ in range(NODES)]

    def start(self):
        for node in range(NODES):
            self.put(node, 0, first_order(-1) + node, (node + 1, 7))

    def handle(self, node, now, item):
        self.seen[node].append((now, item))
        name, life = item
        rng = random.Random(name)
        for _ in range(rng.choice([1, 2]) if life else 0):
            there = rng.choice([node, *(to for source, to in self.latencies if source == node)])
            delay = rng.choice([0, 0, 1, 5, 300]) + (0 if there == node else self.latencies[node, there])
            self.orders[node] += 1
            self.put(there, now + delay, self.orders[node], (rng.getrandbits(40), life - 1))


def by_a_sorted_list(latencies, end):
    events = []
    gossip = Gossip(latencies, lambda node, time, order, item: events.append((time, order, node, item)))
    gossip.start()
    while events and min(events)[0] < end:
        events.sort()
        time, _, node, item = events.pop(0)
        gossip.handle(node, time, item)
    return gossip.seen


async def by_the_calendar(latencies, stops, longest_turn):
    calendar = Calendar(NODES, longest_turn)
    calendar.set_latencies((*ends, latency) for ends, latency in latencies.items())
    async with running(calendar) as clocks:

        def handle(item, node):
            gossip.handle(node, clocks[node].now, item)

        gossip = Gossip(
            latencies,
            lambda node, time, order, item: calendar.inboxes[node].put(time, order, handle, item, node),
        )
        gossip.start()
        for stop in stops:
            await calendar.run_until(stop)
            assert max(clock.now for clock in clocks) < stop <= calendar.next_event_at()
    return gossip.seen


@pytest.mark.parametrize("longest_turn", [1, 7, NEVER])
def test_each_node_sees_its_events_in_the_order_of_one_sorted_list(longest_turn):
    for seed in range(40):
        rng = random.Random(seed)
        density, pairs = rng.choice([0.2, 0.5, 1]), permutations(range(NODES), 2)
        latencies = {ends: rng.choice([1, 2, 5, 40, 100]) for ends in pairs if rng.random() < density}
        stops = sorted(rng.sample(range(1, 2_000), rng.randint(1, 12)))
        seen = asyncio.run(by_the_calendar(latencies, stops, longest_turn))
        assert seen == by_a_sorted_list(latencies, stops[-1])


def test_withdrawn_events_never_happen():
    async def main():
        calendar, seen = Calendar(1), []
        async with running(calendar):
            [inbox] = calendar.inboxes
            for time, origin, item in [(1, 3, "a"), (2, 4, "b"), (3, 3, "c"), (4, 3, "d")]:
                inbox.put(time, first_order(origin) + time, lambda item, port: seen.append(item), item, None)
            withdrawn = inbox.withdraw(3)
            await calendar.run_until(10)
        return sorted(withdrawn), seen

    assert asyncio.run(main()) == (["a", "c", "d"], ["b"])


def test_a_task_is_woken_many_times_in_one_callback_and_can_then_be_cancelled():
    async def main():
        wakeup, log = Wakeup(), []

        async def sleeper():
            try:
                while True:
                    await wakeup
                    log.append(asyncio.current_task().get_name())
            finally:
                log.append("ended")

        def wake_twice():
            wakeup.wake()
            wakeup.wake()
            log.append("callback done")

        task = asyncio.create_task(sleeper(), name="sleeper")
        await asyncio.sleep(0)
        asyncio.get_running_loop().call_soon(wake_twice)
        await asyncio.sleep(0)
        task.cancel()
        task.cancel()
        await asyncio.wait([task], timeout=5)
        return log, task.cancelled()

    assert asyncio.run(main()) == (["sleeper", "sleeper", "callback done", "ended"], True)


def test_a_handler_that_raises_ends_its_task_and_the_run():
    async def main():
        calendar = Calendar(2)
        async with running(calendar):
            calendar.inboxes[0].put(1, 0, divmod, 1, 0)
            await calendar.run_until(10)

    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(main())
    assert raised.group_contains(ZeroDivisionError)


@pytest.mark.parametrize("seed", range(10))
def test_a_heap_gives_the_least_of_its_members_whatever_is_added_changed_and_removed(seed):
    rng, heap, keys = random.Random(seed), Heap(), {}
    for order in range(400):
        key, action = (rng.randrange(30), order), rng.choice(["add", "add", "change", "remove", "delay"])
        if action == "add" or not keys:
            number = heap.add(None, *key)
            assert number not in keys
            keys[number], heap.members[number] = key, number
        elif action == "change":
            heap.change(number := rng.choice(list(keys)), *key)
            keys[number] = key
        elif action == "remove":
            heap.remove(number := rng.choice(list(keys)))
            del keys[number]
        else:
            heap.delay_all(1)
            keys = {number: (time + 1, order) for number, (time, order) in keys.items()}
        assert heap.first_time == min(keys.values(), default=[NEVER])[0]
        assert not keys or heap.first() == min(keys, key=keys.get)


@pytest.mark.parametrize("seed", range(10))
def test_departures_are_those_of_a_plain_list(seed):
    rng, ring, times, now = random.Random(seed), Departures(-1), [], 0
    for _ in range(500):
        now += rng.choice([0, 0, 0, 1, 9])
        times = [time for time in times if time > now]
        assert ring.make_way(now, 20) == (len(times) <= 20)
        if len(times) <= 20:
            ring.latest = max(ring.latest, now) + 3
            times.append(ring.latest)
        at = now + rng.randrange(40)
        assert ring.count_after(at) == sum(time > at for time in times)


def test_a_convoy_delivers_in_order_what_was_put_in_any_order_and_gives_up_the_rest():
    async def main():
        calendar, seen = Calendar(1), []
        async with running(calendar) as [clock]:
            arrive = Calling(lambda item, port: seen.append((clock.now, item.order)))
            convoy = Convoy(calendar.inboxes[0], arrive, None)
            for time, order in keys:
                convoy.put(Carried(), time, order)
            await calendar.run_until(10)
            left = sorted((item.due, item.order) for item in convoy.take_all())
            assert calendar.next_event_at() == NEVER
        return seen, left

    rng = random.Random(1)
    keys = [(rng.randrange(20), order) for order in rng.sample(range(200), 200)]
    seen, left = asyncio.run(main())
    assert seen + left == sorted(keys) and seen[-1][0] < 10 <= left[0][0]


def test_a_very_long_convoy_is_freed_without_exhausting_the_stack():
    first = last = Carried()
    for _ in range(500_000):
        last.behind = last = Carried()
    before = sys.getallocatedblocks()
    del first
    assert sys.getallocatedblocks() < before - 400_000
