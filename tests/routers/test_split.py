from random import Random

import numpy as np
import pytest

import emulator
from emulator.engine.emulation import Emulation
from emulator.network.packet import Packet
from emulator.routers.buckets import BUCKETS, NO_EXIT, Buckets
from emulator.routers.pins import Pins
from emulator.routers.split import SharesTable, Split
from emulator.scenario.loader import load
from tests.helpers import scenario, steady


@pytest.mark.parametrize("seed", range(3))
async def test_a_split_that_follows_a_table_picks_as_one_that_is_told_every_change(seed):
    exits = Emulation(load(scenario("A B 1, A C 1, A D 1"))).network.nodes[0].exits
    rng, table, shares = Random(seed), SharesTable(), [1.0, 0.0, 0.0]
    told, following = (Split(exits, shares, pause_ms=2, slack=2) for _ in range(2))
    following.follow(table, 1)
    picked = set()
    for step in range(300):
        weights = [rng.random() + 0.01, *(rng.random() * (rng.random() < 0.8) for _ in range(2))]
        before, shares = shares, [weight / sum(weights) for weight in weights]
        table.update(np.array([[0.0, 0.0, 1.0], shares]).data)
        told.reshare(shares)
        if list(map(bool, before)) != list(map(bool, shares)):
            following.reshare(shares)
        for _ in range(rng.choice([0, 0, 1, 9])):
            packet = Packet(0, 0, 0, 1, rng.randint(40, 1500), 0, 0, 9, rng.randrange(20), 1)
            picked.add(port := told.pick(packet, step))
            assert following.pick(packet, step) is port
    assert (picked, following.shares) == (set(exits), pytest.approx(shares))


async def test_a_pin_lasts_until_its_conversation_pauses():
    (port,) = Emulation(load(scenario("A B 1"))).network.nodes[0].exits
    pins, packet = Pins(pause_ms=10), Packet(0, 0, 0, 1, 1500, 0, 0, 9, 7, 1)
    pins.pin(packet, port, now=0, review_at=1000)
    assert [pins.follow(packet, None, now) for now in (9, 18, 29)] == [port, port, None]


@pytest.mark.parametrize("distinct", [3, 40, BUCKETS])
def test_buckets_remember_as_a_dict_does(distinct):
    rng, buckets, known = Random(distinct), Buckets(), {}
    numbers = rng.sample(range(BUCKETS), distinct)
    for now in range(3_000):
        slot = buckets.find(number := rng.choice(numbers))
        if number in known:
            assert (buckets.exit_at(slot), buckets.used_at(slot)) == known[number]
        else:
            assert buckets.exit_at(slot) == NO_EXIT
        known[number] = rng.randrange(5), now / 3
        buckets.use(slot, *known[number])


@pytest.mark.parametrize("table", ["forwarding_table", "exit_table"])
def test_a_wrong_entry_in_a_table_is_named(table):
    class Wrong(emulator.Router):
        def start(self):
            self.exit_table[:] = [None, None]
            getattr(self, table)[1] = 7

        def next_hop(self, destination):
            return None

    with pytest.raises(emulator.RunError, match=r"its table has .?7.? for destination 1"):
        emulator.run(scenario("A B 1", traffic=[steady("A", "B")]), router=Wrong)
