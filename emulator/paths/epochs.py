"""Training a model, epoch by epoch."""

from collections.abc import Iterator, Sequence

import numpy as np

from emulator.network.streams import stream_seed
from emulator.paths.model import Model, Validation
from emulator.paths.q_table import is_optimal
from emulator.paths.settings import MOST_EPOCHS, Phase
from emulator.planning.arcs import Indexes

VALIDATION_PAIRS = 2_000
_EPOCHS_ALL_VALIDATED = 100
_LARGEST_BATCH = 10_000


def train(
    model: Model, phases: Sequence[Phase], validation_pairs: list[tuple[int, int]] | None = None
) -> Iterator[None]:
    """Yields before the first epoch and after each, when the model is whole and can be saved."""
    if validation_pairs is None:
        pairs = _draw_pairs(model, VALIDATION_PAIRS, _rng(model, "validation"))
    else:
        pairs = np.array(validation_pairs, np.int64).reshape(-1, 2).T
    # The article averages over unreachable pairs too, which only adds the hop limit to its curves.
    pairs = pairs[:, np.isfinite(model.graph.best_costs[pairs[0], pairs[1]])]
    _validate(model, pairs)
    yield
    for phase in phases:
        for _ in range(MOST_EPOCHS if phase.epochs is None else phase.epochs):
            if phase.epochs is None and model.table.has_converged(phase.gamma):
                break
            _run_epoch(model, phase)
            if model.epochs <= _EPOCHS_ALL_VALIDATED or model.epochs % (model.epochs // 50) == 0:
                _validate(model, pairs)
            yield
    _validate(model, pairs)


def _run_epoch(model: Model, phase: Phase) -> None:
    settings, table, count = model.settings, model.table, model.graph.node_count
    model.epochs += 1
    if settings.pairs is None and not settings.trajectories:
        table.sweep_all(phase.alpha, phase.gamma)
        return
    # A stream an epoch, so that stopping and resuming changes nothing.
    rng = _rng(model, "epoch", model.epochs)
    pairs = _draw_pairs(model, settings.pairs or count * (count - 1), rng)
    # The updates of a batch do not see each other, so a batch is kept small beside the table.
    batch = min(count * count // 2, _LARGEST_BATCH)
    for first in range(0, pairs.shape[1], batch):
        sources, destinations = pairs[:, first : first + batch]
        if settings.trajectories:
            walks = table.travel(sources, destinations, model.max_hops, rng, phase.epsilon)
            table.learn_from(walks, destinations, phase.alpha, phase.gamma, settings.penalty)
        else:
            table.sweep(sources, destinations, phase.alpha, phase.gamma)


def _validate(model: Model, pairs: Indexes) -> None:
    if not pairs.size or (model.history and model.history[-1].epoch == model.epochs):
        return
    walks = model.table.travel(pairs[0], pairs[1], model.max_hops, _rng(model, "ties", model.epochs))
    optimal = walks.arrived & is_optimal(walks.costs, model.graph.best_costs[pairs[0], pairs[1]])
    moved = walks.hops > 0
    spreads = [
        float(statistic(values[moved])) if moved.any() else np.nan
        for values in (walks.costs, walks.hops)
        for statistic in (np.mean, np.std)
    ]
    model.history.append(
        Validation._make([model.epochs, *spreads, float(walks.arrived.mean()), float(optimal.mean())])
    )


def _draw_pairs(model: Model, count: int, rng: np.random.Generator) -> Indexes:
    nodes = model.graph.node_count
    sources = rng.integers(nodes, size=count)
    return np.array([sources, (sources + rng.integers(1, nodes, size=count)) % nodes])


def _rng(model: Model, *name: object) -> np.random.Generator:
    return np.random.default_rng(stream_seed(model.settings.seed, *name))
