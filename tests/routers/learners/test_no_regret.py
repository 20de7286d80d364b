"""Cases in which an adaptive router could do far worse than one that keeps to shortest paths."""

import pytest

import emulator
from tests.helpers import scenario
from tools.contest_cases import mixed_speeds, steady
from tools.regimes import regime

SPLITTERS = ["q-multipath", "deep-q"]


def network(*links, **settings):
    keys = ("from", "to", "latency", "bandwidth")
    return {"topology": {"links": [dict(zip(keys, link.split(), strict=True)) for link in links]}, **settings}


def transfers(given, router, seed=1):
    return emulator.run(given, router=router, seed=seed)["tcp"]


def transfer(size, start=0):
    return {"from": "A", "to": "B", "tcp": "cubic", "bytes": size, "start": start}


@pytest.mark.parametrize("router", SPLITTERS)
@pytest.mark.parametrize("first_hop", ["10Mbps", "100Mbps"])
def test_a_transfer_is_not_left_on_a_thin_detour(router, first_hop):
    """At 10 Mbit/s the second would need 16 s, and both need 3.3 s on the direct link."""
    links = "A B 10 100Mbps", f"A C 5.1 {first_hop}", "C B 5.1 10Mbps"
    given = network(*links, traffic=[transfer("20MB"), transfer("20MB", start=1)], duration=5)
    assert transfers(given, router)["completion_ms"]["max"] < 3300


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 5])
def test_many_transfers_lose_little_by_a_thin_detour(seed):
    arrivals = transfer("500kB") | {"load": 0.7, "stop": 10}
    given = network("A B 10 20Mbps", "A C 6 1Mbps", "C B 6 1Mbps", traffic=[arrivals], duration=14)
    ours, theirs = (transfers(given, router, seed) for router in ("q-multipath", "link-state"))
    assert ours["unfinished"] == 0
    assert ours["completion_ms"]["mean"] < 1.25 * theirs["completion_ms"]["mean"]


def test_a_long_transfer_leaves_a_thin_shortest_path_for_a_wide_one():
    """The direct link would take 16 s."""
    given = network("A B 2 2Mbps", "A C 20 50Mbps", "C B 1 50Mbps", traffic=[transfer("4MB")], duration=3)
    assert transfers(given, "q-multipath")["completed"] == 1


def test_a_long_transfer_does_not_flee_from_a_few_short_messages():
    """They take no share of the link that is worth a move, and a move reorders."""
    messages = [transfer(200, start=0.02 * number) for number in range(1, 50)]
    links = "A B 2 20Mbps", "A C 5 20Mbps", "C B 5 20Mbps"
    summary = emulator.run(network(*links, traffic=[transfer("2MB", start=0.2), *messages], duration=2))
    assert summary["tcp"]["completed"] == 50 and summary["reordered"] == 0


def against_link_state(given, figure):
    ours, theirs = (figure(transfers(given, router)) for router in ("q-multipath", "link-state"))
    return ours / theirs


THIN_OR_FAR = "A B 4 2Mbps", "A C 200 100Mbps", "C B 1 100Mbps"


@pytest.mark.parametrize(("window", "least"), [(16_000, 0.9), (64_000, 0.9), (2_000_000, 2)])
def test_a_transfer_stays_on_a_far_wide_path_only_if_its_window_can_fill_it(window, least):
    """There 16 kB a round trip is 0.6 Mbit/s, and 64 kB is hardly more than the thin path gives."""
    flow = {"from": "A", "to": "B", "tcp": "cubic", "window": window}
    given = network(*THIN_OR_FAR, traffic=[flow], duration=15)
    assert against_link_state(given, lambda tcp: tcp["goodput_bps"]) > least


def test_later_transfers_are_spared_the_far_path_that_held_one_back():
    arrivals = transfer("500kB") | {"window": 16_000, "rate": 0.15, "stop": 80}
    given = network(*THIN_OR_FAR, traffic=[arrivals], duration=110)
    assert against_link_state(given, lambda tcp: tcp["completion_ms"]["mean"]) < 1.25


def test_a_handshake_and_acks_take_the_short_path_however_thin():
    arrivals = transfer("5kB") | {"rate": 1}
    given = network("A B 4 500kbps", "A C 80 10Mbps", "C B 1 10Mbps", traffic=[arrivals], duration=20)
    assert against_link_state(given, lambda tcp: tcp["completion_ms"]["mean"]) < 1


def test_acks_do_not_hide_that_a_slow_link_beside_a_fast_one_is_full():
    """Two links of 1 Mbit/s lead out of the busy corner, and the shortest paths overfill one."""
    assert against_link_state(regime(53)[1], lambda tcp: tcp["completion_ms"]["mean"]) < 0.8


def test_two_long_transfers_part_where_there_are_two_paths():
    """Together on one they would need 6.6 s."""
    links = "A B 2 10Mbps", "A C 30 10Mbps", "C B 1 10Mbps"
    given = network(*links, traffic=[transfer("4MB"), transfer("4MB")], duration=5)
    assert transfers(given, "q-multipath")["completed"] == 2


def test_a_transfer_keeps_off_a_detour_through_a_slow_node():
    given = scenario("A B 10, A C 5.1, C B 5.1", defaults={"bandwidth": "100M"}, duration=3)
    given["topology"]["nodes"] = [{"name": "C", "service_rate": 500}]
    given["traffic"] = [transfer("10MB"), transfer("10MB", start=0.5)]
    assert transfers(given, "q-multipath")["completed"] == 2


@pytest.mark.parametrize(
    ("router", "rate", "sampling"),
    [
        ("q-multipath", 500, 1),
        ("q-multipath", 5_000_000, 1000),
        ("deep-q", 500, 1),
        ("deep-q", 5_000_000, 1000),
    ],
)
def test_two_slow_relays_share_the_load(router, rate, sampling):
    flow = {"from": "A", "to": "B", "rate": 1.8 * rate}
    given = scenario("A M 1, M B 1, A N 2, N B 2", traffic=[flow], warmup=3, duration=5, sampling=sampling)
    given["topology"]["nodes"] = [{"name": name, "service_rate": rate} for name in "MN"]
    assert emulator.run(given, router=router)["loss"] < 1e-3


def test_on_boyan_and_littmans_grid_it_is_quicker_than_q_routing_was_in_their_paper():
    changes = {"traffic.0.rate": 2500, "warmup": 2, "duration": 3}
    assert emulator.run("boyan-littman", router="q-multipath", set=changes)["delay_ms"]["mean"] < 7.1


def test_a_slow_exit_beside_a_fast_one_is_filled_too():
    """A and C can send 12.5 Mbit/s to B, and are offered 95% of that."""
    flows = [{"from": node, "to": "B", "rate": 742} for node in "AC"]
    given = network("A B 2 10Mbps", "C B 2 2.5Mbps", "A C 1 40Mbps", traffic=flows, warmup=4, duration=10)
    summary = emulator.run(given)
    assert summary["loss"] == 0 and summary["delay_ms"]["mean"] < 25


def test_a_burst_that_would_overflow_takes_an_exit_that_leads_further_away():
    burst = {"from": "A", "to": "B", "rate": 2400, "arrivals": "constant", "start": 0.5, "stop": 0.53}
    given = scenario("A B 1, A C 20, C B 20", traffic=[burst], defaults={"bandwidth": "10M", "queue": 20})
    assert [emulator.run(given, router=name)["loss"] > 0 for name in ("q-multipath", "link-state")] == [
        False,
        True,
    ]


def lost(links, warmup=4, **flow):
    given = network(*links, traffic=[{"from": "A", "to": "B", **flow}], warmup=warmup, duration=warmup + 4)
    return emulator.run(given, router="q-multipath")["loss"]


@pytest.mark.parametrize("far_ms", [20, 300])
def test_an_overload_reaches_a_far_detour_through_a_neighbour_that_would_route_back(far_ms):
    """The direct link alone would lose a third."""
    assert lost(["A B 2 20M", "A C 1 20M", f"C B {far_ms} 20M"], rate="30Mbps") < 0.001


def test_a_long_detour_may_pass_a_node_that_is_near_all_others():
    links = "C D 99.5 10M, C A 300 20M, D B 3.62 2M, D E 8.17 10M, B E 34.37 10M"
    links += ", B G 300 2M, E F 5.15 2M, F G 7.58 10M, F A 3.74 10M, G A 300 2M"
    assert lost(links.split(", "), warmup=6, load=0.59) < 0.01


NARROW_SHORTCUT = ["A B 80 100M", "A C 10 100M", "C B 10 10M"]


def test_bursts_leave_a_short_path_whose_queue_they_overflow():
    """They use it to 80%, and it would drop a quarter of them."""
    assert lost(NARROW_SHORTCUT, warmup=20, rate="8Mbps", arrivals="bursty", burst=100) < 0.04


def degraded(links, rate, **how):
    flow, event = {"from": "A", "to": "B", "rate": rate}, {"at": 1, "degrade": ["A", "B"], **how}
    return emulator.run(network(*links, traffic=[flow], events=[event], duration=10), router="q-multipath")


def test_a_flood_of_a_slow_link_is_answered_before_its_price_has_risen():
    """The price alone would lose 15%."""
    assert degraded(["A B 5 100M", "A C 10 100M", "C B 10 2M"], "10Mbps", latency=80)["loss"] < 0.03


def test_a_lossy_links_changing_cost_does_not_send_its_traffic_back_to_a_thin_idle_route():
    summary = degraded(["A B 5 100M", "A C 1 100M", "C B 1 2M"], "40Mbps", loss=0.02)
    assert summary["dropped"]["queue_full"] < 0.015 * summary["sent"]


def test_one_overload_is_soon_forgotten():
    events = [{"at": 0.5, "scale_traffic": 7}, {"at": 1.5, "scale_traffic": 1}]
    topology = {"source": "sndlib/polska", "defaults": {"bandwidth": "10M"}}
    given = {"topology": topology, "traffic": [{"pattern": "uniform", "load": 0.2}], "events": events}
    summary = emulator.run(given | {"duration": 6})
    assert summary["loss"] > 0.04 and summary["routes_optimal"] == 1


@pytest.mark.parametrize(("sampling", "discipline"), [(1, "fifo"), (10, "fifo"), (1, "red")])
def test_a_port_counts_the_bytes_that_its_queue_drops(sampling, discipline):
    ports = []

    class Counting(emulator.Router):
        def start(self):
            ports.extend(self.exits)

        def next_hop(self, destination):
            return self.exits[0]

    flow = {"from": "A", "to": "B", "rate": "200Mbps", "size": 500}
    given = scenario(
        "A B 1", traffic=[flow], defaults={"bandwidth": "100M", "discipline": discipline}, sampling=sampling
    )
    dropped = emulator.run(given, router=Counting)["dropped"]
    assert sum(port.refused for port in ports) == 500 * sum(dropped.values()) > 0


@pytest.mark.parametrize(
    "case", [lambda: steady("sndlib/janos-us", pattern="hotspot"), lambda: mixed_speeds("sndlib/geant")]
)
def test_links_that_are_nearly_full_do_not_toll_each_others_drops_until_all_swing(case):
    assert emulator.run(case(), seed=2)["loss"] < 0.0005


@pytest.mark.parametrize("seed", [4, 21])
def test_a_link_that_others_prices_have_flooded_is_not_tolled_for_its_drops(seed):
    """The network needs it. With the toll, the traffic would swing to and fro, and lose over 1%."""
    assert emulator.run(mixed_speeds("sndlib/geant"), seed=seed)["loss"] < 0.001
