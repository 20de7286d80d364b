import json

import networkx
import numpy as np
import pytest

from emulator.paths.solver import SolverSettings, solve
from emulator.scenario.loader import load
from tests.helpers import ROOT, graph_of

CONVERGED = [[739.2, 814.2, 814.2, 999], [-199.8] * 3 + [999], [-199.8] * 3 + [999], [0] * 4]


def chain(nodes):
    return np.where(np.abs(np.subtract.outer(range(nodes), range(nodes))) == 1, 1.0, np.inf)


@pytest.mark.parametrize("method", [[], ["--episodes", 20_000]])
def test_the_articles_rewards_and_converged_matrix(qroute, method):
    result = qroute(
        "solve", ROOT / "examples/four-nodes.yaml", "a", "d", "--rewards", "article", "--json", *method
    )
    found = json.loads(result.stdout)
    assert found["rewards"] == [[-60, 15, 15, 999], [-999] * 3 + [999], [-999] * 3 + [999], [-999] * 4]
    assert (np.array(found["q"]), found["path"]) == (pytest.approx(np.array(CONVERGED)), ["a", "d"])


def test_the_articles_rewards_ignore_cost_and_the_default_does_not(qroute):
    article, default = (
        json.loads(qroute("solve", "small-world", 3, 6, "--json", "--rewards", rewards).stdout)
        for rewards in ("article", "cost")
    )
    assert (article["path"], default["cost"]) == (["3", "0", "6"], 0.7)
    detour = np.array([[np.inf, 1, 9], [np.inf, np.inf, 1], [np.inf] * 3])
    assert solve(detour, 0, 2, SolverSettings(rewards="article")).path == [0, 2]
    assert solve(detour, 0, 2, SolverSettings()).path == [0, 1, 2]


def test_the_articles_episodes_get_trapped_on_a_chain_and_minus_cost_does_not():
    def right(rewards, episodes):
        runs = (
            solve(chain(20), 0, 19, SolverSettings(rewards=rewards, episodes=episodes, seed=seed))
            for seed in range(3)
        )
        return sum(run.path == list(range(20)) for run in runs)

    assert (right("article", 30), right("cost", 30)) == (0, 3)


def test_above_a_gamma_of_985_thousandths_even_the_exact_table_prefers_cycling():
    assert solve(chain(5), 0, 4, SolverSettings(rewards="article", gamma=0.98)).path == [0, 1, 2, 3, 4]
    assert solve(chain(5), 0, 4, SolverSettings(rewards="article", gamma=0.99)).path is None


def test_a_free_cycle_traps_nothing():
    costs = np.array([[np.inf, 0, np.inf], [0, np.inf, 5], [np.inf] * 3])
    assert solve(costs, 0, 2, SolverSettings()).path == [0, 1, 2]


@pytest.mark.parametrize("network", ["topozoo/Geant2012", "sparse:nodes=60,seed=3"])
def test_by_default_q_is_minus_dijkstras_cost(qroute, network):
    graph = graph_of(load(network).topology)
    start, *_, finish = graph
    found = json.loads(qroute("solve", network, start, finish, "--json").stdout)
    rows = ([q for q in row if q is not None] for row in found["q"])
    values = {name: -max(row) for name, row in zip(found["nodes"], rows, strict=True) if row}
    assert values == pytest.approx(networkx.single_source_dijkstra_path_length(graph.reverse(), finish))


def test_an_unreachable_finish_is_said_plainly(qroute):
    assert "No path leads there." in qroute("solve", "small-world", 4, 1).stdout
    assert json.loads(qroute("solve", "small-world", 4, 1, "--json", "--episodes", 5).stdout)["path"] is None
