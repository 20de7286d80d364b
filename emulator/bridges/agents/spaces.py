"""What an agent sees, and how its action becomes a split."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from emulator.bridges.agents.steered import Steered
from emulator.errors import InputError

# An estimate in ms that stands for no route, as learners cannot take infinity.
NO_ROUTE = 100_000.0
# Libraries need bounds to sample within. Logits beyond them are taken as they are.
_LOGIT_BOUND = 10

Observation = dict[str, NDArray[np.float32]]
Action = NDArray[np.floating[Any]]
# Destinations, then exits.
Shape = tuple[int, int]


def observation_space(shape: Shape, has_mask: bool) -> spaces.Dict:
    nodes, exits = shape
    parts: dict[str, spaces.Space[Any]] = {
        "wait": spaces.Box(0, NO_ROUTE, (exits,)),
        "up": spaces.Box(0, 1, (exits,)),
        "estimates": spaces.Box(0, NO_ROUTE, shape),
        "forwarded": spaces.Box(0, np.finfo(np.float32).max, (nodes,)),
    }
    return spaces.Dict(parts | ({"mask": spaces.Box(0, 1, shape)} if has_mask else {}))


def action_space(shape: Shape, is_logits: bool) -> spaces.Box:
    return spaces.Box(-_LOGIT_BOUND, _LOGIT_BOUND, shape) if is_logits else spaces.Box(0, 1, shape)


def observation(router: Steered | None, exits: int, shape: Shape) -> Observation:
    """Of the router's first `exits`. There is no router at a node that is only padding."""
    estimates, mask = np.full(shape, NO_ROUTE, np.float32), np.zeros(shape, np.float32)
    forwarded, wait, up = (np.zeros(length, np.float32) for length in (shape[0], shape[1], shape[1]))
    if router:
        count = router.node_count
        forwarded[:count] = router.take_forwarded()
        for column, port in enumerate(router.exits[:exits]):
            estimates[:count, column] = np.minimum(router.estimates(port), NO_ROUTE)
            wait[column], up[column] = min(port.wait, NO_ROUTE), router.routes.is_usable(port)
            mask[:count, column] = up[column] * router.leads_on(port)
    return {"wait": wait, "up": up, "estimates": estimates, "forwarded": forwarded, "mask": mask}


def weights_of(agent: str, action: Action, mask: NDArray[np.float32], is_logits: bool) -> NDArray[np.float64]:
    values = np.asarray(action, np.float64)
    if values.shape != mask.shape:
        raise InputError(
            f"{agent}'s action must have the shape {mask.shape}, destinations by exits, not {values.shape}"
        )
    if not is_logits:
        if values.size and not 0 <= values.min() <= values.max() < 1e30:
            raise InputError(f"{agent}'s action must hold weights of 0 or more")
        return values
    if not np.isfinite(values).all():
        raise InputError(f"{agent}'s action must hold finite numbers")
    # Halved, so that no difference overflows.
    allowed = np.where(mask > 0, values / 2, np.finfo(np.float64).min / 2)
    below_best = allowed - allowed.max(axis=1, keepdims=True, initial=-np.inf)
    weights: NDArray[np.float64] = np.exp(2 * below_best.clip(-300)) * mask
    return weights
