import asyncio
import contextlib

import pytest

import emulator
from tests.helpers import TRIANGLE, scenario, steady

NEW_LINK = {"at": 0.6, "add_link": {"from": "A", "to": "B"}}
SMALL = scenario(TRIANGLE, {"at": 0.5, "fail": ["A", "B"]}, NEW_LINK, traffic=[steady("A", "C", 100)])


class Unusual(BaseException):
    pass


class Fine(emulator.Router):
    def start(self):
        self.send(self.ports[0], "hello")
        self.after(1, self.tick)

    def tick(self):
        pass

    def next_hop(self, destination):
        working = (port for port in self.exits if port.up)
        return max(working, key=lambda port: port.neighbour == destination, default=None)


@pytest.mark.parametrize(
    "hook",
    ["start", "tick", "forward", "on_message", "on_signal", "on_new_port", "next_hop", "other_next_hops"],
)
@pytest.mark.parametrize(
    "error", [StopIteration, StopAsyncIteration, GeneratorExit, asyncio.CancelledError, Unusual]
)
def test_any_exception_ends_the_run(hook, error):
    def faulty(self, *arguments):
        raise error

    with pytest.raises(emulator.RunError, match=f"router Faulty failed at node .*: {error.__name__}"):
        emulator.run(SMALL, router=type("Faulty", (Fine,), {hook: faulty}))


@pytest.mark.parametrize("hook", ["start", "on_period"])
@pytest.mark.parametrize("error", [StopIteration, Unusual])
def test_so_does_one_in_the_shared_state(hook, error):
    def faulty(self, *arguments):
        raise error

    shared = type("Shared", (Fine.Shared,), {hook: faulty, "period_ms": 100})
    with pytest.raises(emulator.RunError, match=f"Faulty failed in its shared state.*: {error.__name__}"):
        emulator.run(SMALL, router=type("Faulty", (Fine,), {"Shared": shared}))


class Echoes(Fine):
    def on_message(self, port, message):
        for other in self.ports:
            self.send(other, message)


class NeverWaits(Fine):
    def tick(self):
        with contextlib.suppress(Exception):
            self.after(0, self.tick)


class ReleasesForEver(Fine):
    def forward(self, packet, came_by):
        self.after(0, self.release)
        return emulator.HOLD


@pytest.mark.parametrize("router", [Echoes, NeverWaits, ReleasesForEver])
def test_a_flood_is_stopped(router):
    with pytest.raises(emulator.RunError, match="past the limit of 20,000 a second for each port"):
        emulator.run(SMALL, router=router)


def test_a_message_for_every_packet_is_no_flood_at_any_rate():
    class Chatty(Fine):
        def on_packet(self, packet, came_by):
            for _ in range(6):
                self.send(came_by, "thanks")

    summary = emulator.run(scenario("A B 1", traffic=[steady("A", "B", 1e7)], duration="9ms"), router=Chatty)
    assert summary["delivered"] == 90_000


def test_a_split_of_no_port_is_blamed_and_does_not_crash_the_process():
    class Portless(emulator.Router):
        def start(self):
            self.forwarding_table[1] = emulator.Split([None, None])

        def next_hop(self, destination):
            return None

    with pytest.raises(emulator.RunError, match="router Portless failed at node A"):
        emulator.run(scenario("A B 1", traffic=[steady("A", "B", 100)]), router=Portless)


def test_a_revision_that_was_never_set_is_explained():
    class Counting(Fine):
        def tick(self):
            self.revision += 1

    with pytest.raises(emulator.RunError, match="set `revision = 0` on the class"):
        emulator.run(SMALL, router=Counting)
