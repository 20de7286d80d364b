import json
from pathlib import Path

import networkx
import pytest

from emulator.scenario.loader import load
from tests.helpers import graph_of, scenario, steady

RING = "A B 1, B C 1, C =D 1, =D A 1"


@pytest.fixture
def whatif(qroute):
    def whatif(network, *options, **settings):
        given = scenario(
            network, traffic=[{"pattern": "uniform", "rate": 500}, steady("A", "C", 100)], **settings
        )
        Path("net.yaml").write_text(
            json.dumps(
                {**given, "expect": {"loss": "<= 0.03", "recovery_s": "< 0.1", "flows.0.delivered": "> 0"}}
            )
        )
        result = qroute("whatif", "net.yaml", "--json", *options)
        return result.exit_code, json.loads(result.stdout)

    return whatif


def test_a_ring_survives_any_one_failure_but_not_a_shared_risk(whatif):
    status, found = whatif(RING)
    assert (status, len(found["cases"]), found["single_points"]) == (0, 8, [])
    status, found = whatif(RING, "--only", "groups", "--set", "topology.groups={duct: [[A, B], [C, =D]]}")
    (case,) = found["cases"]
    assert (status, case["failed"], case["ok"], case["pairs_cut"], case["missed"]) == (
        1,
        "duct",
        False,
        8,
        ["loss <= 0.03"],
    )


def test_pairs_of_links_all_split_a_ring(whatif):
    status, found = whatif(RING, "--only", "links", "--pairs", "--out", "study")
    assert (status, [case["pairs_cut"] for case in found["cases"]]) == (1, [8, 8, 6, 6, 6, 6, 0, 0, 0, 0])
    assert "\n'=D-A," in Path("study/cases.csv").read_text("utf-8")


def test_a_router_that_does_not_adapt_fails_the_gate(whatif):
    status, found = whatif(RING, "--only", "links", "--router", "shortest-path")
    assert (status, {case["recovery_s"] for case in found["cases"]}, found["baseline"]["ok"]) == (
        1,
        {None},
        True,
    )


def test_single_points_are_the_bridges_and_articulation_points(qroute):
    topology = load("topozoo/Renater1999").topology
    graph = networkx.Graph(graph_of(topology))
    expected = {f"link {graph.edges[bridge]['id']}" for bridge in networkx.bridges(graph)}
    expected |= {f"node {node}" for node in networkx.articulation_points(graph)}
    found = json.loads(
        qroute(
            "whatif", "topozoo/Renater1999", "--router", "oracle", "--set", "duration=0.1", "--json"
        ).stdout
    )
    assert set(found["single_points"]) == expected != set()
    losses = [case["loss"] for case in found["cases"]]
    assert losses == sorted(losses, reverse=True)


def test_a_gate_with_nothing_to_fail_does_not_pass(qroute):
    result = qroute("whatif", "topozoo/Abilene", "--only", "groups")
    assert (result.exit_code, "no groups to fail" in result.stderr) == (2, True)
