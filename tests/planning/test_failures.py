import pytest

from emulator.planning.failures.failure import failures_of
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy
from tests.helpers import scenario, steady

FAST = {"bandwidth": "10M"}


def cases(given):
    plan = load(given)
    found = CapacityStudy(plan, failures_of(plan.topology)).cases(with_lp=False)
    return {case.figures["failed"]: case for case in found}


def test_two_opposite_one_way_links_fail_as_one_circuit():
    topology = load(scenario("A B 1, B C 1, B A 2", directed=True)).topology
    assert [one.links for one in failures_of(topology) if one.kind == "link"] == [(0, 2), (1,)]


def test_pairs_that_never_had_a_path_are_not_cut():
    found = cases(scenario("A B 1, C D 1", traffic=[steady("A", "B")], defaults=FAST))
    assert [found[name].figures["pairs_cut"] for name in ("nothing", "A-B")] == [0, 2]


def test_traffic_that_is_rerouted_over_a_lossy_link_is_lighter_behind_it():
    given = scenario("A D 1, A B 1, B C 1, C D 1", traffic=[steady("A", "D", "8Mbps")], defaults=FAST)
    for link in given["topology"]["links"][1:3]:
        link["loss"] = 0.5
    assert cases(given)["A-D"].levels[::2] == pytest.approx([0, 0.8, 0.4, 0.2])
