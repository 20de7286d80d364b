"""The emulator as a PettingZoo parallel environment, with an agent at each node."""

import math
import weakref
from collections import Counter
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from emulator.bridges.agents import spaces as agent_spaces
from emulator.bridges.agents.episode import Episode
from emulator.bridges.agents.episode_plans import EpisodePlans, Scenarios
from emulator.bridges.agents.ledger import EVERYONE, Ledger
from emulator.bridges.agents.spaces import Action, Observation, Shape
from emulator.bridges.agents.steered import Steered
from emulator.engine.emulation import Emulation
from emulator.engine.measures.summary import summarise
from emulator.errors import InputError, located, spelling, unknown
from emulator.network.limits import MAX_NODES, check_count
from emulator.network.units import PERIOD
from emulator.scenario.notes import notes_as_json
from emulator.scenario.plan import Plan

Infos = dict[str, dict[str, Any]]
# From a step's figures and its observations, one reward for all the agents or one for each.
RewardFunction = Callable[[dict[str, Any], dict[str, Observation]], float | Mapping[str, float]]
_MOST_PADDED_ENTRIES = 50_000_000
# Two equal episodes would not share their CPU time, and what the agents' policy was told is not known.
_LEFT_OUT = ("cpu_s", "handed")
_NO_EPISODE = "no episode is under way; call reset() first"


class RoutingEnv(ParallelEnv[str, Observation, Action], EzPickle):  # type: ignore[misc]
    """docs/agents.md gives the observations, actions and rewards. `parallel_env` makes one."""

    def __init__(
        self,
        scenario: Scenarios,
        step: float | str,
        loss_penalty: float | str,
        seed: int | None,
        set: Mapping[str, object] | None,
        learner: bool,
        padded: bool | Shape,
        actions: str,
        rewards: str | RewardFunction,
    ) -> None:
        EzPickle.__init__(self, scenario, step, loss_penalty, seed, set, learner, padded, actions, rewards)
        # The number rises with any change that could alter what a learner achieves.
        self.metadata = {"name": "qroute_v2", "render_modes": []}
        self.render_mode = None
        with located("step"):
            self._step = round(PERIOD.parse(step))
        with located("loss_penalty"):
            self._loss_penalty = PERIOD.parse(loss_penalty)
        self._is_logits = spelling("kind of actions", str(actions), ("weights", "logits")) == "logits"
        self._reward_function: RewardFunction | None = rewards if callable(rewards) else None
        kind = "shared" if callable(rewards) else str(rewards)
        self._has_own_rewards = spelling("kind of rewards", kind, ("shared", "own")) == "own"
        if "frozen" in (set or {}):
            raise InputError("the environment decides this; use `learner`", "frozen")
        self._plans = EpisodePlans(scenario, seed, {**(set or {}), "frozen": not learner})
        first = self._plans.known[0]
        self._padding = _padding(padded, self._plans.known)
        self._seeds = self._plans.seeds()
        self._episode: Episode | None = None
        self._closing: Callable[[], object] = lambda: None
        self._seen: dict[str, Observation] = {}

        self._is_numbered = bool(self._padding) and self._plans.may_vary
        self.possible_agents = [node.name for node in first.topology.nodes]
        if self._padding:
            numbered = [f"node_{index}" for index in range(self._padding[0])]
            self._is_numbered |= len(numbered) > len(self.possible_agents)
            self.possible_agents = numbered if self._is_numbered else self.possible_agents
        self.agents: list[str] = []
        self._index = {agent: index for index, agent in enumerate(self.possible_agents)}
        # For each agent, the neighbour and the link behind each column of its observations and actions.
        self.exits = {} if self._padding else self._exits_in(first)
        self._shapes = {
            agent: self._padding or (len(self.exits), len(self.exits[agent])) for agent in self._index
        }
        for plan in reversed(self._plans.known):
            self._take_network_of(plan)
        has_mask = bool(self._padding) or self._is_logits
        self.observation_spaces = {
            agent: agent_spaces.observation_space(shape, has_mask) for agent, shape in self._shapes.items()
        }
        self.action_spaces = {
            agent: agent_spaces.action_space(shape, self._is_logits) for agent, shape in self._shapes.items()
        }
        size = sum(map(spaces.flatdim, self.observation_spaces.values()))
        self.state_space = spaces.Box(0, np.finfo(np.float32).max, (size,))

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Plays the scenario's warm-up. Without a seed, one is drawn from the last that was given."""
        # PettingZoo's own test passes the key "options".
        for key in (options or {}).keys() - {"scenario", "options"}:
            raise unknown("option", key, ["scenario"])
        if seed is not None:
            self._seeds = self._plans.seeds_from(int(seed))
        seed, asked = next(self._seeds), (options or {}).get("scenario")
        plan = self._plans.of_seed(seed) if asked is None else self._plans.loaded(asked, seed)
        self._take_network_of(plan)
        self.close()
        self._ledger = Ledger(plan.scenario.warmup, self._loss_penalty, self._has_own_rewards)
        self._episode = Episode(plan, self._ledger)
        self._closing = weakref.finalize(self, self._episode.close)
        self._episode.advance(plan.scenario.warmup)
        self._ledger.settle(self._episode.emulation)
        self.agents = list(self.possible_agents)
        return self._observe(self._episode.emulation), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Action]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not (self.agents and (episode := self._episode)) or episode.is_closed:
            raise InputError(_NO_EPISODE)
        emulation, agents = episode.emulation, self.agents
        for agent, split in {agent: self._split(agent, action) for agent, action in actions.items()}.items():
            if agent in self.nodes:
                _router_at(emulation, self._index[agent]).split = split
        episode.advance(emulation.network.now + self._step)
        info, scores = self._ledger.settle(emulation)
        if episode.is_over:
            info["summary"] = {key: one for key, one in summarise(emulation).items() if key not in _LEFT_OUT}
            info["summary"] |= notes_as_json(emulation.plan.notes)
            self.agents = []
        observations = self._observe(emulation)
        rewards = {
            agent: scores[at if self._has_own_rewards else EVERYONE] for agent, at in self._index.items()
        }
        if self._reward_function:
            rewards = self._checked(self._reward_function({**info, "reward": scores[EVERYONE]}, observations))
        return (
            observations,
            rewards,
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, episode.is_over),
            {agent: dict(info) for agent in agents},
        )

    def state(self) -> NDArray[np.float32]:
        """Every agent's latest observation, flattened and joined, for a critic that sees everything."""
        if not self._seen:
            raise InputError(_NO_EPISODE)
        by_agent = self.observation_spaces.items()
        return np.concatenate([self._seen[agent][key].ravel() for agent, space in by_agent for key in space])

    def render(self) -> None:
        """There is nothing to draw. `qroute watch` shows a policy that is written as a Router."""

    def close(self) -> None:
        self._closing()
        self._episode, self.agents = None, []

    def _exits_in(self, plan: Plan) -> dict[str, list[tuple[str, str]]]:
        agents = self.possible_agents
        exits: dict[str, list[tuple[str, str]]] = {agent: [] for agent in agents}
        for here, there, link in plan.topology.exits():
            exits[agents[here]].append((agents[there], link.id))
        return exits

    def _take_network_of(self, plan: Plan) -> None:
        names = [node.name for node in plan.topology.nodes]
        if self._padding and any(np.greater(_shape_of(plan), self._padding)):
            raise InputError(f"this network needs `padded={_shape_of(plan)}`, which is past {self._padding}")
        if not self._is_numbered and names != self.possible_agents:
            raise InputError(
                "networks with other nodes need `padded`, and a list or a function as the scenario"
            )
        exits = self._exits_in(plan)
        if not self._padding and any(len(exits[agent]) != shape[1] for agent, shape in self._shapes.items()):
            raise InputError("networks with other links need `padded`")
        self.exits = exits
        # The name of each agent's node. An agent that is only padding has none.
        self.nodes = dict(zip(self.possible_agents, names, strict=False))

    def _split(self, agent: str, action: Action) -> list[list[float]]:
        if agent not in self._index:
            raise unknown("agent", agent, self._index)
        weights = agent_spaces.weights_of(agent, action, self._seen[agent]["mask"], self._is_logits)
        rows: list[list[float]] = weights[:, : len(self.exits[agent])].tolist()
        return rows

    def _checked(self, rewards: Any) -> dict[str, float]:
        """What the user's function returned."""
        by_agent: Mapping[str, Any] = (
            rewards if isinstance(rewards, Mapping) else dict.fromkeys(self._index, rewards)
        )
        for agent in by_agent.keys() - self._index.keys():
            raise unknown("agent", agent, self._index)
        for agent in self._index:
            if not (isinstance(reward := by_agent.get(agent), Real) and math.isfinite(reward)):
                raise InputError(f"the function gave {agent} {reward!r}, not a finite number", "rewards")
        return {agent: float(by_agent[agent]) for agent in self._index}

    def _observe(self, emulation: Emulation) -> dict[str, Observation]:
        nodes = emulation.network.nodes
        for agent, index in self._index.items():
            router = _router_at(emulation, index) if agent in self.nodes else None
            exits = len(self.exits[agent]) if router and nodes[index].running else 0
            self._seen[agent] = agent_spaces.observation(router, exits, self._shapes[agent])
        return {
            agent: {key: self._seen[agent][key].copy() for key in space}
            for agent, space in self.observation_spaces.items()
        }


def _shape_of(plan: Plan) -> Shape:
    exits = Counter(here for here, _, _ in plan.topology.exits())
    return len(plan.topology.nodes), max(exits.values())


def _padding(padded: object, plans: list[Plan]) -> Shape | None:
    match padded:
        case False:
            return None
        case True:
            nodes, exits = map(max, zip(*map(_shape_of, plans), strict=True))
            return nodes, exits
        case (int(nodes), int(exits)):
            check_count(nodes, MAX_NODES, "nodes")
            check_count(nodes * nodes * exits, _MOST_PADDED_ENTRIES, "padded entries")
            return nodes, exits
    raise InputError("`padded` must be True, False, or the most nodes and the most exits, as in (50, 8)")


def _router_at(emulation: Emulation, node: int) -> Steered:
    router = emulation.router_at(node)
    assert isinstance(router, Steered)
    return router
