"""Links whose speed changes, or is very low."""

import pytest

import emulator
from tests.helpers import drops, scenario, steady

AB = ["A", "B"]
WITH_HELLOS = ["q-multipath", "link-state", "distance-vector"]


def test_queued_packets_leave_at_the_speed_and_latency_that_the_link_has_then():
    # Three packets of 1 ms each are queued at once. Half way through the second, the link changes.
    burst = steady("A", "B", 1e7, stop="300ns")
    change = {"at": "1.5ms", "degrade": AB, "bandwidth": "2Mbps", "latency": 7}
    given = scenario(
        "A B 5", change, traffic=[burst], defaults={"bandwidth": "8Mbps"}, router="shortest-path"
    )
    summary = emulator.run(given)
    assert summary["delay_ms"]["mean"] == pytest.approx(((1 + 5) + (3.5 + 7) + (7.5 + 7)) / 3, abs=0.001)
    assert summary["cost_ms"]["mean"] == pytest.approx(((1 + 5) + (2.5 + 7) + (4 + 7)) / 3)


def test_a_packet_on_the_wire_keeps_its_latency_through_later_changes():
    events = [{"at": at, "degrade": AB, "latency": latency} for at, latency in ((0.1, 1), (0.2, 2), (0.3, 3))]
    summary = emulator.run(
        scenario("A B 500", *events, traffic=[steady("A", "B", 1)], router="shortest-path")
    )
    assert summary["delay_ms"]["max"] == 500


@pytest.mark.parametrize("router", ["shortest-path", "q-routing", *WITH_HELLOS])
@pytest.mark.parametrize("crawl", ["100kbps", "1kbps", "10bps"])
def test_a_repaired_link_works_at_once(router, crawl):
    events = {"at": 0.5, "degrade": AB, "bandwidth": crawl}, {"at": 3, "repair": AB}
    traffic = [steady("A", "B", 200, stop=3), steady("A", "B", 200, start=3.1)]
    given = scenario(
        "A B 1", *events, traffic=traffic, defaults={"bandwidth": "10Mbps"}, duration=5, warmup=3.1
    )
    summary = emulator.run(given, router=router)
    assert summary["loss"] == 0
    assert summary["delay_ms"]["max"] < 2
    assert summary["events"][1]["recovery_s"] < 0.1


def test_q_multipath_returns_to_a_link_that_crawled_and_balances_load_again():
    events = {"at": 0.5, "degrade": AB, "bandwidth": "1kbps"}, {"at": 3, "repair": AB}
    traffic = [steady("A", "D", 1800)]
    given = scenario("A B 1, B D 1, A C 3, C D 3", *events, traffic=traffic, defaults={"bandwidth": "8Mbps"})
    assert drops(emulator.run({**given, "warmup": 3.5, "duration": 5})) == {}


def test_scale_bandwidth_applies_to_events_too(qroute):
    events = [
        {"at": 0.1, "degrade": AB, "bandwidth": "1Gbps"},
        {"at": 0.1, "add_link": {"from": "B", "to": "C", "latency": 1, "bandwidth": "2Gbps"}},
    ]
    given = scenario("A B 1, A C 90", *events, traffic=[steady("A", "C", 1, start=0.5)], router="oracle")
    summary = emulator.run(given, set={"topology.scale_bandwidth": 0.001}, out="run")
    assert summary["cost_ms"]["max"] == (1 + 8) + (1 + 4)
    assert emulator.run("run")["digest"] == summary["digest"]


@pytest.mark.parametrize("router", WITH_HELLOS)
@pytest.mark.parametrize("bandwidth", [200, 2_000, 20_000])
def test_hellos_leave_a_slow_link_to_the_traffic(router, bandwidth):
    traffic, seconds = [{"pattern": "uniform", "load": 0.3, "size": 100}], 100_000 / bandwidth
    given = scenario("A B 1, B C 1", traffic=traffic, defaults={"bandwidth": bandwidth}, duration=seconds)
    summary, silent = emulator.run(given, router=router), emulator.run(given, router="shortest-path")
    assert summary["loss"] == 0
    assert summary["delay_ms"]["mean"] == pytest.approx(silent["delay_ms"]["mean"], rel=0.06)
    assert 8 * summary["control"]["bytes"] / (4 * bandwidth * seconds) < 0.05


@pytest.mark.parametrize("router", WITH_HELLOS)
def test_one_slow_link_neither_upsets_the_fast_ones_nor_hides_its_own_cut(router):
    ring = ", ".join(f"{node} {(node + 1) % 12} 1" for node in range(12))
    events = {"at": 1, "fail": [5, 6], "for": 1}, {"at": 5, "fail": [0, 1], "silent": True}
    given = scenario(
        ring, *events, traffic=[steady(11, 0, 20)], defaults={"bandwidth": "10Mbps"}, duration=60
    )
    summary = emulator.run(given, router=router, set={"topology.links.0.bandwidth": "2kbps"})
    assert summary["loss"] == 0
    assert None not in [event["recovery_s"] for event in summary["events"]]
