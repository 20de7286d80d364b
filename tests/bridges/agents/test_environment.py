import asyncio
import multiprocessing
import signal
import warnings
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import networkx
import numpy as np
import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import ROOT, TRIANGLE, graph_of, scenario, steady

with warnings.catch_warnings():
    # PettingZoo's tests import its own games by a path that it has deprecated.
    warnings.simplefilter("ignore", DeprecationWarning)
    from pettingzoo.test import parallel_api_test, parallel_seed_test

EVENTFUL = scenario(
    "A B 1, B C 1, A C 5, C D 2",
    {"at": 0.1, "fail": ["A", "B"], "for": 0.1},
    {"at": 0.15, "crash": "C", "for": 0.05},
    {"at": 0.22, "add_link": {"from": "A", "to": "D"}},
    traffic=[{"pattern": "uniform", "rate": 500}],
    defaults={"bandwidth": "2Mbps"},
    duration=0.3,
)


def play(env, policy, seed=None):
    observations, _ = env.reset(seed=seed)
    score = 0
    while env.agents:
        observations, rewards, _, _, infos = env.step({agent: policy(agent) for agent in env.agents})
        assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
        score += rewards[env.possible_agents[0]]
    return score, infos[env.possible_agents[0]]["summary"]


def evenly(env):
    return lambda agent: np.ones(env.action_space(agent).shape)


@pytest.mark.parametrize("directed", [False, True])
def test_pettingzoos_own_tests(directed):
    def make():
        return emulator.parallel_env(EVENTFUL, set={"topology.directed": directed})

    parallel_api_test(make(), num_cycles=100)
    parallel_seed_test(make)
    assert play(env := make(), evenly(env))[1]["dropped"]["node_down"]


@pytest.mark.parametrize(("bandwidth", "tolerance"), [("unlimited", 1e-9), ("10Mbps", 0.002)])
def test_copying_shortest_paths_scores_what_that_router_does(bandwidth, tolerance):
    given = {
        "topology": {"source": "topozoo/Abilene", "defaults": {"bandwidth": bandwidth}},
        "traffic": [{"pattern": "uniform", "rate": 1000, "stop": 0.9}],
        "events": [{"at": 0.5, "fail": ["Denver", "Kansas City"], "for": 0.01}],
        "duration": 1,
    }
    env, graph = emulator.parallel_env(given), graph_of(load(given).topology)
    transmit = 0.8 * (bandwidth != "unlimited")
    paths = dict(
        networkx.all_pairs_dijkstra_path(graph, weight=lambda a, b, links: links[0]["weight"] + transmit)
    )

    def shortest(agent):
        return [[paths[agent][to][1:2] == [via] for via, _ in env.exits[agent]] for to in env.possible_agents]

    score, summary = play(env, shortest)
    theirs = emulator.run(given, router="shortest-path")
    lost = theirs["dropped"]["link_down"]
    assert lost and score == pytest.approx(
        -theirs["delivered"] * theirs["delay_ms"]["mean"] / 1e3 - lost, rel=tolerance
    )
    assert (summary["digest"] == theirs["digest"]) == (bandwidth == "unlimited")


def test_a_split_is_followed_and_zeros_leave_it_to_q_multipath():
    env = emulator.parallel_env(scenario(TRIANGLE, traffic=[steady("A", "C", 4000)], warmup=0.1))
    zeros = {agent: np.zeros((3, 2)) for agent in "ABC"}
    assert play(env, zeros.get)[1]["hops"]["mean"] == 2
    assert play(env, (zeros | {"A": [[0, 0], [0, 0], [0.1, 0.3]]}).get)[1]["hops"]["mean"] == pytest.approx(
        1.25, abs=0.03
    )


def test_what_an_agent_sees():
    env = emulator.parallel_env(
        scenario(TRIANGLE, {"at": 0.2, "fail": ["A", "B"]}, traffic=[steady("A", "C")], warmup=0.1), step=0.05
    )
    env.reset()
    seen = env.step({})[0]["A"]
    assert env.exits["A"] == [("B", "A-B"), ("C", "A-C")]
    assert (seen["estimates"][2].tolist(), seen["forwarded"].tolist()) == ([2, 5], [0, 0, 50])
    assert [env.step({})[0]["A"]["up"].tolist() for _ in range(2)] == [[1, 1], [0, 1]]


def test_it_is_the_same_in_a_running_loop_and_in_other_processes():
    env = emulator.parallel_env(EVENTFUL, set={"warmup": 0.05})

    async def in_notebook():
        return play(env, evenly(env), seed=3)

    assert asyncio.run(in_notebook()) == play(env, evenly(env), seed=3) != play(env, evenly(env))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for observations, _ in pool.map(methodcaller("reset", seed=3), [env, env]):
            assert (observations["A"]["forwarded"] == env.reset(seed=3)[0]["A"]["forwarded"]).all()


def test_a_step_that_is_interrupted_does_not_spoil_the_next_episode(monkeypatch):
    env = emulator.parallel_env(EVENTFUL)
    expected = play(env, evenly(env), seed=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            "emulator.bridges.agents.steered.Steered.forward", lambda *_: signal.raise_signal(signal.SIGINT)
        )
        play(env, evenly(env))
    assert play(env, evenly(env), seed=1) == expected


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"A": [1, 1]}, r"shape \(4, 2\)"),
        ({"A": np.full((4, 2), np.nan)}, "weights of 0 or more"),
        ({"E": []}, "unknown agent"),
    ],
)
def test_bad_actions(actions, message):
    env = emulator.parallel_env(EVENTFUL)
    with pytest.raises(emulator.InputError, match="call reset"):
        env.step(actions)
    env.reset()
    with pytest.raises(emulator.InputError, match=message):
        env.step(actions)


def test_the_example_learner_gains_by_learning():
    """With no step it keeps its first weights, which know nothing of the neighbours' queues."""
    router = f"{ROOT / 'examples/linear_q.py'}:LinearQ"
    given = scenario(
        "A B 1, B D 1, A C 3, C D 1",
        traffic=[steady("A", "D", 600), steady("B", "D", 600)],
        defaults={"bandwidth": "8Mbps"},
        duration=3,
        warmup=1,
    )
    learning, fixed = (emulator.run(given, router=router, set={"router.step": step}) for step in (0.02, 0))
    assert learning["loss"] < fixed["loss"] / 10
