import math
import random
from collections import deque

import numpy as np
import pytest

import emulator
from emulator.planning.queueing import ONE_SIZE, Feed, queueing, size_mix, wait_quantiles
from emulator.planning.rates import Rates, Volume
from emulator.planning.splits import shortest_splits
from emulator.scenario.faults.state import FaultState
from emulator.scenario.loader import load
from emulator.scenario.planning import arcs_of, servers_of
from tests.helpers import scenario


def lindley(load, places, sizes=ONE_SIZE, count=300_000):
    """The share that an M/G/1/K queue loses, and the waits of the rest."""
    rng, now, leaving, waits = random.Random(1), 0.0, deque(), []
    for service in rng.choices(*zip(*sizes, strict=True), k=count):
        now += rng.expovariate(load)
        while leaving and leaving[0] <= now:
            leaving.popleft()
        if len(leaving) <= places:
            waits.append(leaving[-1] - now if leaving else 0)
            leaving.append(now + waits[-1] + service)
    return 1 - len(waits) / count, np.array(waits)


@pytest.mark.parametrize(
    ("load", "places"), [(0.3, 0), (0.5, 2), (0.95, 10), (1, 5), (1.02, 10), (3, 4), (0.7, 100), (1.3, 200)]
)
def test_the_formulas_agree_with_a_queue_that_is_played(load, places):
    lost, waits = lindley(load, places)
    found = queueing(load, places, [Feed(load)])
    assert 1 - (1 - found.loss) / max(load, 1) == pytest.approx(lost, rel=0.06, abs=1e-9)
    assert found.mean == pytest.approx(waits.mean(), rel=0.03)
    tail = wait_quantiles(np.array([found.mean]), np.array([found.variance]), np.array([places]), 0.01)
    assert tail[0] == pytest.approx(np.quantile(waits, 0.99), rel=0.1, abs=1e-6)


@pytest.mark.parametrize(
    ("load", "places", "packets"),
    [
        (0.95, 50, {64: 7, 576: 4, 1500: 1}),
        (0.9, 100, {64: 20, 1500: 1}),
        (0.6, 10, {64: 140, 9000: 1}),
        (0.5, 1000, {64: 7, 576: 4, 1500: 1}),
        (1.2, 30, {500: 1, 1500: 1}),
    ],
)
def test_they_agree_for_packets_of_several_sizes(load, places, packets):
    sizes = size_mix(packets)
    lost, waits = lindley(load, places, sizes, count=600_000)
    found = queueing(load, places, [Feed(load)], sizes)
    assert 1 - (1 - found.loss) / max(load, 1) == pytest.approx(lost, rel=0.2, abs=1e-9)
    assert found.mean == pytest.approx(waits.mean(), rel=0.05)
    tail = wait_quantiles(*np.array([[found.mean], [found.variance], [places * sizes[-1][0]]]), 0.01)
    assert tail[0] == pytest.approx(np.quantile(waits, 0.99), rel=0.3)


@pytest.mark.parametrize(("load", "limit"), [(0.6, 3), (0.85, 12), (0.95, 40), (1.2, 10)])
def test_they_agree_for_a_queue_that_holds_so_many_bytes(load, limit):
    rng, sizes, work, lost, count = random.Random(1), size_mix({64: 10, 1500: 3, 9000: 0.2}), 0.0, 0, 400_000
    for service in rng.choices(*zip(*sizes, strict=True), k=count):
        work = max(work - rng.expovariate(load), 0)
        lost, work = (lost + 1, work) if work > limit else (lost, work + service)
    found = queueing(load, limit, [Feed(load)], sizes, counts_packets=False)
    assert 1 - (1 - found.loss) / max(load, 1) == pytest.approx(lost / count, rel=0.1)


@pytest.mark.parametrize("feeds", [[], [Feed(0.95, 1)], [Feed(0.2375, 0.25)] * 4])
def test_arrivals_that_cannot_outrun_the_link_are_not_lost(feeds):
    assert queueing(0.95, 10, feeds) == pytest.approx((0, 0, 0), abs=0.01)


def test_a_full_link_may_feed_another_of_its_own_speed():
    assert queueing(1 - 1e-16, 100, [Feed(1.0, 1.0)]) == pytest.approx((0, 0, 0), abs=0.1)


def test_a_queue_with_no_limit_loses_nothing_to_chance():
    assert queueing(0.8, math.inf, [Feed(0.8)]) == pytest.approx((0, 2, 4 + 4 / 3))
    assert queueing(1.2, math.inf, [Feed(1.2)])[:2] == (0, math.inf)


def modelled(given):
    plan = load(given)
    state, count = FaultState(plan.topology), len(plan.topology.nodes)
    stops = [pair.source * count + pair.destination for pair in plan.flows.values()]
    packets = np.bincount(stops, [demand.traffic.rate for demand in plan.demands], count**2)
    splits = shortest_splits(*arcs_of(state, count), np.arange(count))
    rates = Rates(servers_of(state, plan), splits, Volume(packets, 1000 * packets, 1000 * packets, {}))
    delays = rates.servers.arcs.delays[splits.arcs] + rates.along_hops(rates.waits.mean)
    return rates.delivered[stops], rates.mean_ahead(delays)[stops] / 1e6


@pytest.mark.parametrize("seed", range(8))
def test_the_model_agrees_with_packets_on_random_networks(seed):
    rng = random.Random(seed)
    pairs = [rng.sample("ABCDE", 2) for _ in range(5)]
    traffic = [{"from": a, "to": b, "rate": rng.uniform(500, 1_500)} for a, b in pairs]
    ring = ", ".join(f"{a} {b} {rng.uniform(1, 2)}" for a, b in ("AB", "BC", "CD", "DE", "EA"))
    given = scenario(ring, traffic=traffic, router="shortest-path", duration=5, warmup=1)
    for link in given["topology"]["links"]:
        link |= {"bandwidth": rng.choice(["8M", "10M", "20M"]), "queue": rng.choice([5, 20, "30kB"])}
        link["loss"] = rng.choice([0, 0, 0.1])
    given["topology"]["nodes"] = [{"name": "C", "service_rate": 900, "queue": 10}]
    flows, (shares, delays) = emulator.run(given)["flows"], modelled(given)
    sent, delivered = np.array([(flow["sent"], flow["delivered"]) for flow in flows]).T
    assert delivered.sum() == pytest.approx(sent @ shares, rel=0.03)
    # A full queue favours packets that come evenly spaced from another full one.
    assert delivered / sent == pytest.approx(shares, abs=0.15)
    assert [flow["delay_ms"]["mean"] for flow in flows] == pytest.approx(delays, rel=0.2)
