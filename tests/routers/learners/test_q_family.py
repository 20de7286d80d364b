import pytest

import emulator
from emulator.routers.learners.dual_q import DualQ
from emulator.routers.learners.full_echo import FullEcho
from emulator.routers.learners.predictive_q import PredictiveQ
from emulator.routers.learners.q_learning import QLearning
from tests.helpers import TRIANGLE, scenario, steady


def watching(kind, node, look):
    seen = []

    class Watched(kind):
        def on_message(self, port, message):
            super().on_message(port, message)
            if self.node == node:
                seen.append(look(self, port))

    return Watched, seen


@pytest.mark.parametrize(("router", "route"), [("q-routing", "AC"), ("full-echo", "ABC")])
def test_full_echo_returns_to_a_link_that_q_routing_has_left_for_good(router, route):
    jam = steady("A", "B", 5000, start=0.2, stop=0.3)
    given = scenario(TRIANGLE, traffic=[steady("A", "C", 200), jam], defaults={"bandwidth": "8M"}, duration=2)
    assert emulator.run(given, router=router)["flows"][0]["route"] == list(route)


def test_predictive_q_follows_its_rules_by_hand():
    router, seen = watching(
        PredictiveQ, 0, lambda self, port: (self.q[port][1], *vars(self.memory[port][1]).values())
    )
    events = (
        {"at": 0.05, "degrade": "A-B", "latency": 20, "for": 0.1},
        {"at": 0.25, "degrade": "A-B", "latency": 9},
    )
    emulator.run(scenario("A B 5", *events, traffic=[steady("A", "B", 10, stop=0.35)]), router=router)
    recovery = 0.7 * -15 / (210 - 140)
    expected = [(5, 5, 0, 10), (20, 5, 0, 140), (5, 5, recovery, 210), (9, 5, 0.9 * recovery, 318)]
    assert seen == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize("confidence", [False, True])
def test_dual_q_learns_the_way_back_from_packets_that_never_take_it(confidence):
    router, seen = watching(DualQ, 2, lambda self, port: self.q[port][0])
    given = scenario("A B 4, B C 8", traffic=[steady("A", "C", 2)])
    emulator.run(given, router=router, set={"router.confidence": confidence})
    # B's best estimate for A is still the untried 0 by way of C. With no confidence yet, news is taken whole.
    assert seen[0] == pytest.approx(8 if confidence else 0.9 * 8)


def test_a_confidence_decays_from_when_it_was_last_confirmed():
    told = []

    class Telling(DualQ):
        def send(self, port, message, size):
            if self.node == 1:
                told.append(message.confidence)
            super().send(port, message, size)

    given = scenario("A B 4, B C 8, C D 1", traffic=[steady("A", "D", 2)], directed=True)
    emulator.run(given, router=Telling, set={"router.confidence": True, "router.decay": 0.999})
    # B hears from C, which is sure of D, at 20 ms. The next packet reaches B at 504 ms.
    assert told == pytest.approx([0, 0.999 ** (504 - 20)])


def test_q_learning_discounts_only_what_lies_beyond_the_hop():
    router, seen = watching(QLearning, 0, lambda self, port: self.q[port][2])
    given = scenario("A B 4, B C 8", traffic=[steady("A", "C", 2)], directed=True)
    emulator.run(given, router=router, set={"router.alpha": 1, "router.gamma": 0.5})
    assert seen == pytest.approx([4, 4 + 0.5 * 8])


def behind_a_queue(source, destination):
    """20 packets of 1 ms each at once on the link A-B, and 5 ms later one from A."""
    traffic = [steady(source, destination, 1e6, stop="20us"), steady("A", "B", 1, start="5ms")]
    return scenario("A B 1", traffic=traffic, defaults={"bandwidth": "8M"})


def test_full_echo_counts_the_queue_of_the_exit_that_it_asks_about():
    router, seen = watching(FullEcho, 0, lambda self, port: self.q[port][1])
    emulator.run(behind_a_queue("A", "B"), router=router, set={"router.eta": 1})
    # The messages themselves add a little to the queue.
    assert seen[-1] == pytest.approx(15 + 1 + 1, abs=0.5)


def test_dual_q_counts_the_queue_of_the_way_back():
    class Backwards(DualQ):
        def on_message(self, port, message):
            if message.hop_time is None:
                super().on_message(port, message)

    router, seen = watching(Backwards, 1, lambda self, port: self.q[port][0])
    emulator.run(behind_a_queue("B", "A"), router=router, set={"router.eta_backward": 1})
    # The news reaches B at 6 ms.
    assert seen[-1] == pytest.approx(14 + 1 + 1, abs=0.5)


def test_on_the_papers_grid_delay_is_hop_count_when_idle_and_shortest_paths_saturate():
    brief = {"warmup": 0.5, "duration": 2}
    idle = emulator.run(
        "boyan-littman", router="shortest-path", set={**brief, "traffic.0.rate": 50, "duration": 40}
    )
    assert idle["delay_ms"]["mean"] == pytest.approx(4.835, rel=0.04)
    jammed = emulator.run("boyan-littman", router="shortest-path", set={**brief, "traffic.0.rate": 4000})
    # By Little's law, with the 1,000 packets that may be under way.
    assert jammed["dropped"]["queue_full"] > 0.1 * jammed["sent"]
    assert 0.8 < jammed["delay_ms"]["mean"] * jammed["delivered"] / 1500 / 1000 < 1.2


def test_flowlets_trade_balance_for_order():
    flows = [{"from": "A", "to": "D", "rate": 50, "arrivals": "bursty", "peak": 20} for _ in range(20)]
    given = scenario("A B 1, B D 1, A C 3, C D 3", traffic=flows, defaults={"bandwidth": "8M"}, duration=5)
    plain, ordered = (emulator.run(given, set={"router.flowlet_ms": gap}) for gap in (0, 200))
    assert ordered["reordered"] < 0.01 * ordered["delivered"] < plain["reordered"]
    assert plain["delay_ms"]["mean"] < ordered["delay_ms"]["mean"]
