"""The options that let a library learn in the environment."""

import warnings

import numpy as np
import pytest

import emulator
from tests.helpers import TRIANGLE, scenario, steady

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    from pettingzoo.test import parallel_api_test

OVERLOAD = scenario(
    "A B 1, A C 6, C B 6",
    traffic=[steady("A", "B", 1500)],
    defaults={"bandwidth": "10M"},
    warmup=2,
    duration=3,
)
STAR = scenario("H W 1, H X 1, H Y 1, H Z 1", traffic=[steady("W", "Z", 100)], duration=0.1)
SMALL = scenario(TRIANGLE, traffic=[steady("A", "C", 100)], duration=0.1)


def play(env, action=lambda agent, shape: np.zeros(shape), **reset):
    env.reset(**reset)
    scores = dict.fromkeys(env.agents, 0)
    while env.agents:
        seen, rewards, _, _, infos = env.step(
            {agent: action(agent, env.action_space(agent).shape) for agent in env.agents}
        )
        assert all(env.observation_space(agent).contains(seen[agent]) for agent in seen)
        assert env.state_space.contains(env.state())
        scores = {agent: score + rewards[agent] for agent, score in scores.items()}
    return scores, infos[env.possible_agents[0]]["summary"]


def test_with_no_learner_doing_nothing_is_shortest_paths():
    assert play(emulator.parallel_env(OVERLOAD, step=1))[1]["loss"] == 0
    assert play(emulator.parallel_env(OVERLOAD, step=1, learner=False))[1]["loss"] == pytest.approx(
        1 / 6, abs=0.01
    )


@pytest.mark.parametrize(
    ("logits", "share"), [((0, 0), 0.5), ((-7, np.log(3) - 7), 0.75), ((-1e308, 1e308), 1)]
)
def test_logits_split_by_softmax(logits, share):
    def action(agent, shape):
        # At C, the way back to A is shut.
        return np.tile(logits if agent == "A" else (-99, 0), (3, 1))

    given = scenario("A B 1, A C 1, C B 1", traffic=[steady("A", "B", 4000)])
    summary = play(emulator.parallel_env(given, step=0.5, actions="logits"), action)[1]
    assert summary["hops"]["mean"] == pytest.approx(1 + share, abs=0.025)


def test_an_agents_own_reward_is_the_delay_from_its_node_on():
    line = scenario("A B 1, B C 3, C D 1", traffic=[steady("A", "C", 100)])
    assert play(emulator.parallel_env(line, step=0.1, rewards="own"))[0] == pytest.approx(
        {"A": -0.4, "B": -0.3, "C": 0, "D": 0}
    )


def test_networks_take_turns_in_equal_spaces_with_masks():
    env = emulator.parallel_env([SMALL, STAR], padded=True, actions="logits", learner=False)
    assert {env.action_space(agent).shape for agent in env.possible_agents} == {(5, 4)}
    assert [play(env)[1]["nodes"] for _ in range(3)] == [3, 5, 3]
    seen, _ = env.reset(seed=1)
    assert env.nodes == {"node_0": "A", "node_1": "B", "node_2": "C"}
    assert seen["node_0"]["mask"].tolist() == [[0] * 4, *[[1, 1, 0, 0]] * 2, *[[0] * 4] * 2]
    assert not seen["node_4"]["mask"].any()
    assert env.reset(options={"scenario": STAR}) and env.nodes["node_0"] == "H"
    parallel_api_test(env, 20)


def test_a_function_gives_each_episode_its_network_and_faults():
    def ring(seed):
        topology = {"generate": {"kind": "ring", "nodes": 3 + seed}}
        return {"topology": topology, "events": [{"at": 0.01 * seed, "crash": 1}], "duration": 0.05}

    env = emulator.parallel_env(ring, padded=(5, 2))
    summaries = [play(env)[1] for _ in range(2)]
    assert [(one["nodes"], one["events"][0]["at_s"]) for one in summaries] == [(4, 0.01), (5, 0.02)]
    with pytest.raises(emulator.InputError, match=r"padded=\(6, 2\)"):
        env.reset()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: emulator.parallel_env([SMALL, STAR]), "padded"),
        (lambda: emulator.parallel_env(STAR, padded=(2, 2)), r"padded=\(5, 4\)"),
        (lambda: emulator.parallel_env(SMALL, padded="yes"), "must be True"),
        (lambda: emulator.parallel_env(SMALL, rewards="selfish"), "unknown kind of rewards"),
        (lambda: emulator.parallel_env(SMALL).reset(options={"scenaro": STAR}), "did you mean 'scenario'"),
        (
            lambda: play(
                emulator.parallel_env(SMALL, actions="logits"), lambda _, shape: np.full(shape, np.nan)
            ),
            "finite",
        ),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(emulator.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"skip_quiet": True}, "no time can be skipped"),
        ({"frozen": False}, "use `learner`"),
        ({"router": "oracle"}, "another cannot be named"),
    ],
)
def test_a_setting_that_the_environment_cannot_honour_is_refused(changes, message):
    with pytest.raises(emulator.InputError, match=message):
        emulator.parallel_env("ring:nodes=3", set=changes)
