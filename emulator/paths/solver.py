"""Central Q-learning on a reward matrix: one table, one start and one finish.

    Q(s,a) <- Q(s,a) + alpha (R(s,a) + gamma max_b Q(a,b) - Q(s,a))

The state is a node and the action is the next node. A reward of minus infinity bars a move.
"""

import random
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.progress import counted
from emulator.network.strict import StrictModel
from emulator.planning.arcs import Floats

MOST_NODES = 2_000
BARRED = -np.inf
EDGE, FINISH, SELF_LOOP, NO_EDGE = 15.0, 999.0, -60.0, -999.0
ARTICLE_GAMMA = 0.8
_MOST_SWEEPS = 100_000
# Of the dearest edge. With no cycle free, the greedy path cannot go round one.
_LEAST_COST = 1e-12


class SolverSettings(StrictModel):
    """With no `episodes`, every move is updated in turn until the table has converged."""

    rewards: Literal["cost", "article"] = "cost"
    episodes: int | None = Field(default=None, ge=1, le=100_000)
    alpha: float = Field(default=1.0, gt=0, le=1)
    gamma: float | None = Field(default=None, gt=0, le=1)
    epsilon: float = Field(default=0.2, ge=0, le=1)
    edges_only: bool = False
    seed: int = 1


@dataclass(frozen=True)
class Solution:
    rewards: Floats
    q: Floats
    path: list[int] | None


def solve(costs: Floats, start: int, finish: int, settings: SolverSettings) -> Solution:
    """`costs[s, a]` is infinite where there is no edge."""
    check_count(len(costs), MOST_NODES, "nodes for one reward matrix")
    by_cost = settings.rewards == "cost"
    gamma = settings.gamma or (1.0 if by_cost else ARTICLE_GAMMA)
    if gamma == 1 and not by_cost:
        raise InputError("the article's rewards pay for every step, so they need a gamma below 1", "--gamma")
    rewards = (
        _cost_rewards(costs, finish) if by_cost else _article_rewards(costs, finish, settings.edges_only)
    )
    if settings.episodes:
        q = _by_episodes(rewards, start, finish, gamma, settings)
    else:
        q = _by_sweeps(rewards, finish, gamma, BARRED if by_cost else 0.0)
    return Solution(rewards, q, _follow_maxima(q, costs, start, finish))


def _cost_rewards(costs: Floats, finish: int) -> Floats:
    exists = np.isfinite(costs)
    rewards: Floats = -np.maximum(costs, _LEAST_COST * (costs[exists].max(initial=0) or 1))
    hopeful = breadth_first_order(csr_array(exists.T), finish, return_predecessors=False)
    rewards[:, np.setdiff1d(np.arange(len(costs)), hopeful)] = BARRED
    np.fill_diagonal(rewards, BARRED)
    return rewards


def _article_rewards(costs: Floats, finish: int, edges_only: bool) -> Floats:
    rewards = np.full(costs.shape, EDGE)
    rewards[:, finish] = FINISH
    np.fill_diagonal(rewards, SELF_LOOP)
    rewards[np.isinf(costs)] = BARRED if edges_only else NO_EDGE
    return rewards


def _by_sweeps(rewards: Floats, finish: int, gamma: float, first_guess: float) -> Floats:
    values = np.full(len(rewards), first_guess)
    for _ in range(_MOST_SWEEPS):
        values[finish] = 0
        q: Floats = rewards + gamma * values
        q[finish] = 0
        if np.array_equal(values, values := q.max(axis=1)):
            break
    return q


def _by_episodes(rewards: Floats, start: int, finish: int, gamma: float, settings: SolverSettings) -> Floats:
    rng, q = random.Random(settings.seed), np.where(rewards == BARRED, BARRED, 0.0)
    q[finish] = 0
    episodes = settings.episodes or 0
    moves = [np.flatnonzero(row > BARRED).tolist() for row in rewards]
    for _ in counted("episodes", range(episodes), episodes):
        state = start
        for _ in range(max(100, 10 * len(q))):
            if state == finish or not moves[state]:
                break
            action = rng.choice(moves[state]) if rng.random() < settings.epsilon else int(q[state].argmax())
            target, old = rewards[state, action] + gamma * q[action].max(), q[state, action]
            q[state, action] = target if BARRED in (target, old) else old + settings.alpha * (target - old)
            state = action
    return q


def _follow_maxima(q: Floats, costs: Floats, start: int, finish: int) -> list[int] | None:
    """None if they lead round in a circle, or along an edge that is not there."""
    path = [start]
    while (state := path[-1]) != finish:
        action = int(q[state].argmax())
        if action in path or q[state, action] == BARRED or np.isinf(costs[state, action]):
            return None
        path.append(action)
    return path
