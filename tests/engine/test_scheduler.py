"""The engine's side of a queue discipline."""

import random

import pytest

import emulator
from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_new_loop
from emulator.queues.catalogue import DISCIPLINES
from emulator.queues.fifo import Fifo
from emulator.scenario.loader import load
from tests.helpers import HANDOVER, drops, orbiting, scenario, steady, storm


class ByEvents(Fifo):
    """Not `fifo` itself, so the engine takes no short cut."""


def random_case(seed, discipline):
    rng = random.Random(seed)
    defaults = {
        "bandwidth": rng.choice(["1M", "7M"]),
        "queue": [0, 3, 40, "1000B", "2999B", "50ms"][seed % 6],
        "discipline": discipline,
    }
    topology = {"generate": {"kind": "sparse", "nodes": 7, "seed": seed}, "defaults": defaults}
    traffic = [
        {"pattern": "uniform", "rate": rng.choice([300, 3_000]), "size": size, "class": name}
        for name, size in zip("ab", rng.sample([64, 700, 1500], 2), strict=True)
    ]
    return {
        "topology": topology,
        "traffic": traffic,
        "classes": ["a", "b"],
        "duration": 1.5,
        "seed": seed,
    }, rng


@pytest.mark.parametrize("seed", range(12))
def test_fifo_by_events_is_fifo_worked_out_at_once(seed):
    def figures(discipline):
        given, rng = random_case(seed, discipline)
        link = rng.choice(load(given).topology.links).id
        given["events"] = [{"at": 0.4, "fail": link, "for": 0.3}]
        summary = emulator.run(given, router="shortest-path")
        return [summary[key] for key in ("delivered", "dropped", "delay_ms", "cost_ms", "classes")]

    assert figures(ByEvents) == figures("fifo")


@pytest.mark.parametrize("bandwidth", ["800k", "80M"])
def test_what_waits_goes_at_the_speed_that_the_link_has_by_then(bandwidth):
    def delays(discipline):
        defaults = {"bandwidth": "8M", "queue": "unlimited", "discipline": discipline}
        change = {"at": 0.0503, "degrade": "A-B", "bandwidth": bandwidth, "latency": 7}
        given = scenario("A B 1", change, traffic=[steady("A", "B", 100_000, stop=0.001)], defaults=defaults)
        return emulator.run(given, router="shortest-path")["delay_ms"]

    assert delays(ByEvents) == pytest.approx(delays("fifo"), rel=1e-6)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(DISCIPLINES))[1:])
def test_faults_and_turns_of_any_length_give_one_result(seed, name):
    given, rng = random_case(seed, name)
    given["traffic"].append({"pattern": "uniform", "tcp": "cubic", "bytes": "30kB", "rate": 20, "class": "b"})
    given["events"] = storm(given["topology"], seed, rng, bandwidth="300k")

    async def digest(*longest_turn):
        await (emulation := Emulation(load(given), *longest_turn)).run()
        return emulation.monitor.digest.hex()

    assert on_new_loop(digest) == on_new_loop(lambda: digest(1))


def test_a_cut_loses_what_waits():
    defaults = {"bandwidth": "8M", "discipline": "codel"}
    burst, cut = steady("A", "B", 100_000, stop=0.0005), {"at": 0.0205, "fail": "A-B", "for": 0.1}
    traffic = [burst, steady("A", "B", 10, start=0.5)]
    summary = emulator.run(scenario("A B 1", cut, traffic=traffic, defaults=defaults), router="shortest-path")
    assert (summary["delivered"], drops(summary)) == (19 + 5, {"link_down": 31})


@pytest.mark.parametrize("router", ["q-multipath", "link-state"])
@pytest.mark.parametrize("name", ["codel", "fq-codel"])
def test_routers_do_not_take_a_full_queue_for_a_lossy_or_dead_link(router, name):
    defaults = {"bandwidth": "2M", "discipline": name}
    summary = emulator.run(
        scenario("A B 1", traffic=[steady("A", "B", "4Mbps")], defaults=defaults, duration=5), router=router
    )
    assert drops(summary).keys() <= {"aqm", "queue_full"}
    assert (summary["routes_optimal"], summary["loss"]) == (1, pytest.approx(0.49, abs=0.025))


def test_moving_links_carry_as_much_by_events():
    def figures(discipline):
        given = orbiting(HANDOVER, steady("A", "B", 1_100), duration=4, router="oracle")
        given["topology"]["defaults"] = {"bandwidth": "8M", "queue": 20, "discipline": discipline}
        summary = emulator.run(given)
        return summary["delivered"], summary["delay_ms"]["mean"]

    assert figures(ByEvents) == pytest.approx(figures("fifo"), rel=1e-3)


class Forgetful(Fifo):
    def enqueue(self, packet, now):
        pass


class Doubling(Fifo):
    def enqueue(self, packet, now):
        self.drop(packet)
        self.drop(packet)


class Dividing(Fifo):
    def dequeue(self, now):
        return 1 / 0


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Forgetful, "gave None, though it holds"),
        (Doubling, "not a packet that it holds"),
        (Dividing, "by zero"),
    ],
)
def test_a_mistake_is_put_down_to_the_discipline(kind, cause):
    given = scenario("A B 1", traffic=[steady("A", "B")], defaults={"bandwidth": "8M", "discipline": kind})
    with pytest.raises(
        emulator.RunError, match=f"discipline {kind.__name__} of link A-B failed at node A.*{cause}"
    ):
        emulator.run(given, router="shortest-path")
