import random

import numpy as np
import pytest

import emulator
from emulator.engine.emulation import Emulation
from emulator.network.packet import HASHES, Packet
from emulator.routers.catalogue import ROUTERS, find_router
from emulator.routers.liveness import DOWN, INIT, UP, LinkSession
from emulator.routers.protocols.bfd import BfdControl
from emulator.routers.protocols.distance_vector import DistanceVector, Request, Response
from emulator.routers.protocols.ecmp import by_hash
from emulator.routers.protocols.flooding import Advertisement, Flooding, Update
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.protocols.spf import shortest_paths
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, scenario, steady, storm

CLASSICAL = ["link-state", "distance-vector"]
SILENT_CUT = {"at": 2, "fail": ["A", "B"], "silent": True}


@pytest.mark.parametrize("router", CLASSICAL)
@pytest.mark.parametrize("seed", range(12))
def test_after_any_faults_and_lost_messages_routes_are_dijkstras(router, seed):
    rng = random.Random(seed)
    topology = {
        "generate": {"kind": "sparse", "nodes": rng.randint(4, 12), "latency": [0.1, 20]},
        "directed": seed % 3 == 0,
    }
    events = storm(topology, seed, rng)
    given = {"topology": topology, "events": events, "duration": 6, "seed": seed}
    assert emulator.run(given, router=router)["routes_optimal"] == 1


@pytest.mark.parametrize(
    ("router", "least", "most"),
    [
        ({"name": "link-state"}, 0.6, 0.91),
        ({"name": "distance-vector"}, 0.6, 0.92),
        ({"name": "link-state", "preset": "OSPF"}, 30, 40.1),
        ({"name": "link-state", "preset": "ospf", "hello_ms": 1000, "dead_ms": 4000}, 3, 4.1),
        ({"name": "distance-vector", "preset": "rip"}, 145, 215),
        ({"name": "distance-vector", "preset": "rip", "hello_ms": 1000, "dead_ms": 3000}, 2, 43),
    ],
)
def test_a_silent_cut_takes_as_long_as_the_timers_say(router, least, most):
    summary = emulator.run(scenario(TRIANGLE, {**SILENT_CUT, "at": 40}, router=router, duration=240))
    assert least <= summary["recovery_s"] <= most


def test_a_second_change_waits_out_the_spf_hold():
    cuts = {"at": 2, "fail": ["A", "B"]}, {"at": 2.02, "fail": ["A", "C"]}
    summary = emulator.run(
        scenario("A B 1, B Z 1, A C 2, C Z 2, A Z 9", *cuts, router="link-state", duration=3)
    )
    first, second = (event["recovery_s"] for event in summary["events"])
    assert first < 0.02
    assert 0.04 <= second <= 0.05


def test_routes_are_installed_as_they_were_found_and_the_hold_runs_from_the_finding():
    cuts = {"at": 2, "fail": ["A", "B"]}, {"at": 2.005, "fail": ["A", "C"]}
    links = "A B 0.1, B Z 0.1, A C 0.2, C Z 0.2, A Z 0.9"
    summary = emulator.run(
        scenario(links, *cuts, duration=3), router="link-state", set={"router.preset": "frr"}
    )
    # The signal, the hold, and then zebra's wait. The second cut is heard of too late for the first run.
    assert summary["events"][0]["recovery_s"] == pytest.approx(0.010 + 0.050 + 0.010, abs=0.002)


def test_each_change_within_the_spf_hold_lengthens_the_next_and_a_quiet_one_resets_it():
    runs = []

    class Timed(LinkState):
        def _run_spf(self):
            super()._run_spf()
            if self.node == 0 and self.now >= 2000:
                runs.append(self.now)

    times = 2, 2.01, 2.06, 2.16, 3, 3.01
    changes = ({"at": at, "set_metric": ["A", "B"], "metric": 10 + n} for n, at in enumerate(times))
    emulator.run(scenario("A B 0.001", *changes, duration=4), router=Timed, set={"router.spf_delay_ms": 1})
    assert runs == pytest.approx([2001, 2051, 2151, 2301, 3001, 3051])


def test_a_link_counts_only_if_both_its_ends_report_it():
    links = {0: {7: (1, 1.0), 8: (2, 1.0)}, 1: {7: (0, 1.0)}, 2: {}}
    assert shortest_paths(links, 0).distances == {0: 0, 1: 1}


async def test_news_is_flooded_onwards_only_and_an_old_acknowledgment_does_not_answer_for_it():
    first, second = Emulation(load(scenario("0 1 1, 0 2 1"))).network.nodes[0].ports
    flooding = Flooding(0, 3, is_relay=True, accept_gap=0)
    for port in (first, second):
        flooding.add(port)
        flooding.set_adjacent(port, True)
    old, new = (Advertisement(1, 0, sequence, {}, is_relay=True) for sequence in (1, 2))

    def sent(port, now):
        return [([*one.advertisements], [*one.acknowledged]) for one in flooding.take_packets(port, now)]

    for news in (old, new):
        flooding.receive(Update([news], []), first, 0)
        assert (sent(first, 0), sent(second, 0)) == ([([], [news])], [([news], [])])
    for now, acknowledged, resent in ((200, old, [([new], [])]), (400, new, [])):
        flooding.receive(Update([], [acknowledged]), second, now)
        flooding.flood_again(200, now)
        assert sent(second, now) == resent


def test_a_second_split_divides_again_what_the_first_sent_its_way():
    # Of the four ways from A to Z, one has three hops.
    network = "A B 1, A C 1, B Z 2, B D 1, D Z 1, C Z 2, C Z 2"
    given = scenario(network, traffic=[steady("A", "Z", conversations=1000)])
    assert emulator.run(given, router="link-state")["hops"]["mean"] == pytest.approx(2.25, abs=0.03)


def test_ecmp_spreads_flows_and_keeps_each_in_order():
    flows = [{"from": "A", "to": "D", "rate": 25} for _ in range(60)]
    given = scenario(
        "A B 1, B D 1, A C 1, C D 1", traffic=flows, defaults={"bandwidth": "8M"}, warmup=0.5, duration=2
    )
    summary = emulator.run(given, router="link-state")
    assert (summary["loss"], summary["reordered"]) == (0, 0)
    assert emulator.run(given, router="link-state", set={"router.ecmp": False})["loss"] > 0.25


@pytest.mark.parametrize("router", CLASSICAL)
def test_they_follow_metrics(router):
    given = scenario(TRIANGLE, traffic=[steady("A", "C", 1)], router=router)
    assert emulator.run(given, set={"topology.links.0.metric": 50})["flows"][0]["route"] == ["A", "C"]


def test_rip_counts_to_sixteen():
    line = ", ".join(f"{node} {node + 1} 1" for node in range(16))
    given = scenario(line, traffic=[steady(0, 15, 0), steady(0, 16, 0)], duration=100)
    summary = emulator.run(given, router="distance-vector", set={"router.preset": "rip"})
    assert [flow["works"] for flow in summary["flows"]] == [True, False]


def messages_of(kind, given, is_heard=lambda message: True):
    """When node 0 sent what on its first port, and its size."""
    log = []

    class Spy(kind):
        def send(self, port, message, size):
            if self.node == 0 and port is self.ports[0]:
                log.append((self.now, message, size))
            super().send(port, message, size)

        def on_message(self, port, message):
            if is_heard(message):
                super().on_message(port, message)

    settings = {f"router.{key}": value for key, value in given.get("router", {}).items()}
    emulator.run({**given, "cold_start": True}, router=Spy, set=settings)
    return log


def test_a_route_is_poisoned_towards_its_own_next_hop():
    log = messages_of(DistanceVector, scenario("0 1 1, 0 2 3, 1 3 1", duration=3))
    tables = [message.entries for _, message, _ in log if isinstance(message, Response)]
    assert {node: distance for node, (distance, _) in tables[-1].items()} == {
        0: 0,
        1: np.inf,
        2: 3,
        3: np.inf,
    }


def test_rip_keeps_no_spare_route_and_so_waits_for_the_next_update():
    # C's route to B does not change, so it has no reason to tell A of it early.
    given = scenario(TRIANGLE, {"at": 1, "fail": ["A", "B"]}, duration=40, router="distance-vector")
    waits = [emulator.run(given, seed=seed, set={"router.preset": "rip"})["recovery_s"] for seed in range(20)]
    assert 10 < np.mean(waits) < 20 < max(waits) <= 35.1
    assert emulator.run(given)["recovery_s"] < 0.02


@pytest.mark.parametrize("preset", [None, "rip"])
@pytest.mark.parametrize("silent", [False, True])
def test_a_restarted_node_asks_for_its_neighbours_tables(preset, silent):
    crash = {"at": 1, "crash": "A", "for": 6, "silent": silent}
    given = scenario("A B 1, B C 1", crash, router={"name": "distance-vector", "preset": preset}, duration=8)
    assert emulator.run(given)["events"][1]["recovery_s"] < 0.03


def test_rip_messages_have_20_bytes_an_entry_and_at_most_25_entries():
    star = ", ".join(f"0 {leaf} 1" for leaf in range(1, 30))
    log = messages_of(DistanceVector, scenario(star, router={"preset": "rip"}, duration=40))
    assert [(type(message), size) for _, message, size in log[:2]] == [(Request, 24), (Response, 24)]
    assert [size for _, _, size in log[-2:]] == [4 + 25 * 20, 4 + 5 * 20]


def test_rip_stops_advertising_a_dead_route_after_two_minutes():
    given = scenario("0 1 1, 0 2 1", {"at": 10, "crash": "2"}, router={"preset": "rip"}, duration=300)
    times = [
        at for at, message, _ in messages_of(DistanceVector, given) if 2 in getattr(message, "entries", ())
    ]
    assert 95_000 < times[-1] <= 130_010


@pytest.mark.parametrize(("preset", "interval"), [(None, 200), ("ospf", 5_000)])
def test_an_unacknowledged_advertisement_is_sent_again_after_the_retransmit_interval(preset, interval):
    given = scenario("0 1 1", router={"preset": preset}, duration=f"{4.5 * interval}ms")
    log = messages_of(LinkState, given, is_heard=lambda message: not isinstance(message, Update))
    updates = [(at, size) for at, message, size in log if isinstance(message, Update)]
    assert np.diff([at for at, _ in updates]) == pytest.approx([interval] * 4)
    assert {size for _, size in updates} == {28 + 24 + 12}


@pytest.mark.parametrize(
    ("are_numbered", "after"),
    [
        # RFC 5880, 6.8.6.
        (False, [[INIT, UP, DOWN], [INIT, UP, UP], [DOWN, UP, UP]]),
        (True, [[INIT, UP, UP]] * 3),
    ],
)
def test_a_session_starts_over_with_its_neighbour_unless_messages_are_numbered(are_numbered, after):
    session, states = LinkSession(0, 1, are_numbered), (DOWN, INIT, UP)
    for session.state, expected in zip(states, after, strict=True):
        assert [session.state_on_hearing(theirs) for theirs in states] == expected


def test_bfd_shakes_hands_jitters_its_hellos_and_slows_them_while_down():
    log = messages_of(LinkState, scenario("0 1 1", {"at": 30, "fail": [0, 1], "silent": True}, duration=60))
    hellos = [(at, message.state) for at, message, _ in log if isinstance(message, BfdControl)]
    assert hellos[:3] == [(0, DOWN), (1, INIT), (2, UP)]
    for state, interval in ((UP, 300), (DOWN, 1000)):
        gaps = np.diff([at for at, sent in hellos[2:] if sent == state]) / interval
        assert 0.75 <= gaps.min() < 0.8 and 0.95 < gaps.max() <= 1


def test_hellos_that_are_paced_for_a_slow_link_are_waited_for():
    # At 2% of the link they are over a second apart, which is past `dead_ms`.
    given = scenario("0 1 1", defaults={"bandwidth": "4kbps"}, duration=30)
    states = [
        message.state for _, message, _ in messages_of(LinkState, given) if isinstance(message, BfdControl)
    ]
    assert len(states) > 10 and set(states[2:]) == {UP}


@pytest.mark.parametrize("router", ROUTERS)
def test_a_link_that_is_down_one_way_still_works_the_other_way_for_every_router(router):
    cuts = ({"at": 0.3, "fail": ends, "one_way": True} for ends in (["A", "C"], ["B", "A"]))
    given = scenario("A B 1, B C 1, A C 1", *cuts, traffic=[steady("C", "A", 200)], warmup=0.2)
    assert emulator.run(given, router=router)["loss"] == 0


@pytest.mark.parametrize("name", ["link-state", "distance-vector", "oracle", "shortest-path"])
def test_a_subclass_is_asked_about_every_hop_that_a_table_would_have_decided(name):
    hops = []

    class Counting(find_router(name).kind):
        def forward(self, packet, came_by):
            hops.append(packet)
            return super().forward(packet, came_by)

    given = scenario(
        "A B 1, B C 1, A C 5", {"at": 0.5, "fail": ["B", "C"], "for": 0.2}, traffic=[steady("A", "C")]
    )
    asked, by_table = (emulator.run(given, router=router) for router in (Counting, name))
    assert asked["digest"] == by_table["digest"] and len(hops) >= asked["hops_total"] > 0


def test_a_packet_that_comes_round_a_loop_is_hashed_the_same_way_again():
    rng = random.Random(1)
    for _ in range(200):
        packet = Packet(0, 0, 0, 9, 1000, 0, 0, 64, rng.randrange(HASHES), 1)
        laps = [[by_hash(list("abc"), packet, node) for node in (4, 7, 2)] for _ in range(5)]
        assert laps == [laps[0]] * 5
