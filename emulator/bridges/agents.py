"""The way in for learners from outside, which loads without PettingZoo."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from emulator.errors import require_extra
from emulator.scenario.loader import ScenarioSource

if TYPE_CHECKING:
    from emulator.bridges.environment import RoutingEnv


def parallel_env(
    scenario: ScenarioSource,
    *,
    step: float | str = "10ms",
    loss_penalty: float | str = "1s",
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
) -> "RoutingEnv":
    """A PettingZoo parallel environment on what `run` takes, with an agent at each node.

    `step` is the emulated time between actions. A lost packet costs as much as one delayed by `loss_penalty`.
    """
    require_extra("pettingzoo", "rl", "the environment")
    from emulator.bridges.environment import RoutingEnv

    return RoutingEnv(scenario, step, loss_penalty, seed, set)
