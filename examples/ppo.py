"""Stable-Baselines3's PPO learns to route a loaded network, with one policy for all the nodes.

It needs `pip install stable-baselines3 supersuit`, and qroute's `rl` extra.
"""

import argparse
from pathlib import Path

import numpy as np
import supersuit
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import emulator

SCENARIO = Path(__file__).with_name("loaded-mesh.yaml")
LOSS_PENALTY_MS = 200


def make_env():
    return emulator.parallel_env(
        SCENARIO,
        step="20ms",
        loss_penalty=f"{LOSS_PENALTY_MS}ms",
        learner=False,
        padded=True,
        actions="logits",
    )


def cost(summary):
    """A packet's mean delay in ms, with the penalty for one that is lost."""
    return (1 - summary["loss"]) * summary["delay_ms"]["mean"] + summary["loss"] * LOSS_PENALTY_MS


def play(model, seed):
    env = make_env()
    observations, infos = env.reset(seed=seed)
    while env.agents:
        batch = {key: np.stack([one[key] for one in observations.values()]) for key in observations["A"]}
        actions, _ = model.predict(model.get_vec_normalize_env().normalize_obs(batch), deterministic=True)
        observations, _, _, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    return infos["A"]["summary"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--brief", action="store_true", help="a few steps, to see that this works")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    np.random.seed(options.seed)

    env = supersuit.pettingzoo_env_to_vec_env_v1(make_env())
    env = supersuit.concat_vec_envs_v1(env, 1, base_class="stable_baselines3")
    model = PPO(
        "MultiInputPolicy",
        VecNormalize(env, gamma=0.8),
        n_steps=200,
        batch_size=250,
        gamma=0.8,
        learning_rate=1e-3,
    )
    # The test is on traffic that training never meets.
    results = {
        "Shortest paths": emulator.run(SCENARIO, router="shortest-path", seed=0),
        "PPO at its start": play(model, 0),
    }
    model.learn(1_000 if options.brief else 60_000)
    results["PPO, trained"] = play(model, 0)
    results["q-multipath"] = emulator.run(SCENARIO, router="q-multipath", seed=0)

    print("| Policy | Loss % | Delay ms | Cost ms |\n|---|---|---|---|")
    for name, run in results.items():
        print(f"| {name} | {100 * run['loss']:.2f} | {run['delay_ms']['mean']:.1f} | {cost(run):.1f} |")


if __name__ == "__main__":
    main()
