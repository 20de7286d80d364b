"""The emulator as a PettingZoo parallel environment, with an agent at each node."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from emulator.api import log_notes
from emulator.bridges.episode import Episode
from emulator.bridges.steered import Steered
from emulator.engine.emulation import Emulation
from emulator.engine.summary import summarise
from emulator.errors import InputError, located, unknown
from emulator.network.packet import DELIVERED
from emulator.network.units import PERIOD, SECOND, TIME
from emulator.scenario.amend import with_seed, without_skipping
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.packet_limits import check_packet_limits

# An estimate in ms that stands for no route, as learners cannot take infinity.
NO_ROUTE = 100_000.0

Observation = dict[str, NDArray[np.float32]]
Action = NDArray[np.floating[Any]]
Infos = dict[str, dict[str, Any]]


class RoutingEnv(ParallelEnv[str, Observation, Action], EzPickle):  # type: ignore[misc]
    """docs/agents.md gives the observations, actions and rewards. `parallel_env` makes one."""

    def __init__(
        self,
        scenario: ScenarioSource,
        step: float | str,
        loss_penalty: float | str,
        seed: int | None,
        set: Mapping[str, object] | None,
    ) -> None:
        EzPickle.__init__(self, scenario, step, loss_penalty, seed, set)
        # The number rises with any change that could alter what a learner achieves.
        self.metadata = {"name": "qroute_v1", "render_modes": []}
        self.render_mode = None
        with located("step"):
            self._step = round(PERIOD.parse(step))
        with located("loss_penalty"):
            self._loss_penalty = TIME.parse(loss_penalty)
        plan = without_skipping(load(scenario, "q-multipath", seed, set))
        check_packet_limits(plan)
        if plan.topology.stated_endpoints or plan.topology.schedule:
            raise InputError("the environment needs fixed links, and nodes that are all endpoints")
        log_notes(plan)
        self._plan = replace(plan, router=replace(plan.router, name="agents", kind=Steered))
        self._next_seed = plan.scenario.seed
        self._episode: Episode | None = None
        self._closing: Callable[[], object] = lambda: None

        self.possible_agents = [node.name for node in plan.topology.nodes]
        self.agents: list[str] = []
        self._index = {agent: index for index, agent in enumerate(self.possible_agents)}
        # For each agent, the neighbour and the link behind each column of its observations and actions.
        self.exits: dict[str, list[tuple[str, str]]] = {agent: [] for agent in self.possible_agents}
        for here, there, link in plan.topology.exits():
            self.exits[self.possible_agents[here]].append((self.possible_agents[there], link.id))
        nodes = len(self.possible_agents)
        self.observation_spaces = {
            agent: _observation_space(nodes, len(exits)) for agent, exits in self.exits.items()
        }
        self.action_spaces = {
            agent: spaces.Box(0, 1, (nodes, len(exits))) for agent, exits in self.exits.items()
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Plays the scenario's warm-up. Without a seed, the episode takes the one after the last."""
        self.close()
        seed = self._next_seed if seed is None else int(seed)
        self._next_seed = seed + 1
        self._episode = Episode(with_seed(self._plan, seed))
        self._closing = weakref.finalize(self, self._episode.close)
        self._episode.advance(self._plan.scenario.warmup)
        self.agents = list(self.possible_agents)
        return self._observe(self._episode), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Action]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not (self.agents and (episode := self._episode)) or episode.is_closed:
            raise InputError("no episode is under way; call reset() first")
        emulation, agents = episode.emulation, self.agents
        for agent, split in {
            agent: self._checked(agent, action) for agent, action in actions.items()
        }.items():
            _router_at(emulation, self._index[agent]).split = split
        delay = delivered = dropped = 0
        for record in episode.advance(emulation.network.now + self._step):
            packet, fate = record.packet, record.fate
            if packet.sent_at >= self._plan.scenario.warmup:
                delivered += packet.weight * (fate == DELIVERED)
                dropped += packet.weight * (fate != DELIVERED)
                delay += packet.weight * (record.at - packet.sent_at) if fate == DELIVERED else 0
        reward = -(delay + dropped * self._loss_penalty) / SECOND
        info: dict[str, Any] = {
            "time_s": emulation.now / SECOND,
            "delivered": delivered,
            "dropped": dropped,
        }
        if episode.is_over:
            # The run's CPU time is the one figure that two equal episodes would not share.
            info["summary"] = {key: value for key, value in summarise(emulation).items() if key != "cpu_s"}
            self.agents = []
        return (
            self._observe(episode),
            dict.fromkeys(agents, reward),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, episode.is_over),
            {agent: dict(info) for agent in agents},
        )

    def render(self) -> None:
        """There is nothing to draw. `qroute watch` shows a policy that is written as a Router."""

    def close(self) -> None:
        self._closing()
        self._episode, self.agents = None, []

    def _checked(self, agent: str, action: Action) -> list[list[float]]:
        if agent not in self._index:
            raise unknown("agent", agent, self._index)
        split, shape = np.asarray(action, np.float64), self.action_spaces[agent].shape
        if split.shape != shape:
            raise InputError(
                f"{agent}'s action must have the shape {shape}, destinations by exits, not {split.shape}"
            )
        if split.size and not 0 <= split.min() <= split.max() < 1e30:
            raise InputError(f"{agent}'s action must hold weights of 0 or more")
        rows: list[list[float]] = split.tolist()
        return rows

    def _observe(self, episode: Episode) -> dict[str, Observation]:
        emulation = episode.emulation
        return {
            node.name: _observation(
                _router_at(emulation, node.index), node.running, len(self.exits[node.name])
            )
            for node in emulation.network.nodes
        }


def _observation_space(nodes: int, exits: int) -> spaces.Dict:
    return spaces.Dict(
        wait=spaces.Box(0, NO_ROUTE, (exits,)),
        up=spaces.Box(0, 1, (exits,)),
        estimates=spaces.Box(0, NO_ROUTE, (nodes, exits)),
        forwarded=spaces.Box(0, np.finfo(np.float32).max, (nodes,)),
    )


def _router_at(emulation: Emulation, node: int) -> Steered:
    router = emulation.router_at(node)
    assert isinstance(router, Steered)
    return router


def _observation(router: Steered, is_running: bool, exits: int) -> Observation:
    estimates = np.full((router.node_count, exits), NO_ROUTE, np.float32)
    wait, up = np.zeros(exits, np.float32), np.zeros(exits, np.float32)
    for column, port in enumerate(router.exits[:exits] if is_running else []):
        estimates[:, column] = np.minimum(router.estimates(port), NO_ROUTE)
        wait[column], up[column] = min(port.wait, NO_ROUTE), router.is_usable(port)
    forwarded = np.array(router.take_forwarded(), np.float32)
    return {"wait": wait, "up": up, "estimates": estimates, "forwarded": forwarded}
