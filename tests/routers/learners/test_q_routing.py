import pytest

import emulator
from emulator.routers.learners.q_routing import QRouting
from tests.helpers import TRIANGLE, scenario, steady


def test_estimates_follow_the_update_rule_by_hand():
    estimates = []

    class Watched(QRouting):
        def on_message(self, port, message):
            super().on_message(port, message)
            if self.node == 0:
                estimates.append(self.q[port][2])

    emulator.run(scenario("A B 4, B C 8", traffic=[steady("A", "C", 3)], directed=True), router=Watched)
    # B's own estimate goes 0, 4, 6, and A moves half way to 4 plus that.
    assert estimates == pytest.approx([2, 5, 7.5])


def test_it_finds_the_articles_route_on_the_small_world_graph():
    assert emulator.run("small-world")["flows"][0]["route"] == ["4", "3", "5", "11"]


@pytest.mark.parametrize(("silent", "route"), [(False, ["A", "C"]), (True, ["A", "B", "C"])])
def test_it_avoids_a_signalled_cut_but_is_blind_to_a_silent_one(silent, route):
    cut = {"at": 0.5, "fail": ["A", "B"], "silent": silent}
    summary = emulator.run(scenario(TRIANGLE, cut, traffic=[steady("A", "C")], router="q-routing"))
    assert (summary["flows"][0]["route"], summary["flows"][0]["works"]) == (route, not silent)
