"""Figures of a model: its learning curves, one node's table, and one destination's values."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from emulator.formats.learned_tables import CurvePoint
from emulator.network.names import natural_order
from emulator.paths.graph import ArcGraph
from emulator.paths.model import Model, Validation
from emulator.planning.arcs import Floats
from emulator.reports.figure_style import BLUE, ORANGE, paper_style, save_beside
from emulator.reports.labels import shortened

_MOST_TICKS = 40
_MOST_WRITTEN_CELLS = 150
_HEAT_MAPS = 4
_MOST_IN_A_KEY = 9


def learning_curves(model: Model) -> Figure:
    figure = Figure((8, 2.5), layout="constrained")
    history = {name: np.array([getattr(one, name) for one in model.history]) for name in Validation._fields}
    labels = {"cost": f"Path cost ({model.graph.unit})", "hops": "Hops"}
    for place, (name, label) in enumerate(labels.items(), start=1):
        axes = figure.add_subplot(1, 3, place, ylabel=label)
        mean, deviation = history[f"{name}_mean"], history[f"{name}_deviation"]
        axes.plot(history["epoch"], mean, color=BLUE, label="mean")
        low, high = mean - deviation, mean + deviation
        axes.fill_between(history["epoch"], low, high, color=BLUE, alpha=0.2, lw=0, label="± 1 s.d.")
    axes = figure.add_subplot(1, 3, 3, ylabel="Share of pairs (%)")
    axes.plot(history["epoch"], 100 * history["arrived"], color=BLUE, label="arrived")
    axes.plot(history["epoch"], 100 * history["optimal"], color=ORANGE, linestyle="--", label="optimal")
    for axes in figure.axes:
        axes.set(xlabel="Epoch", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    return figure


def q_matrix(model: Model, node: int) -> Figure:
    graph = model.graph
    arcs = slice(*graph.first_arcs[node : node + 2])
    figure = Figure((4, 4.4), layout="constrained")
    axes = figure.add_subplot(
        title=f"Q at node {shortened(graph.names)[node]}", xlabel="Next hop", ylabel="Destination"
    )
    q = model.table.q[arcs].T if graph.degrees[node] else np.full((len(graph.names), 1), np.nan)
    order = _by_name(graph)
    q = q[order]
    across, down = ([graph.names[node] for node in nodes] for nodes in (graph.heads[arcs], order))
    image = _heat(axes, q, across, down, _least([q]))
    if q.size <= _MOST_WRITTEN_CELLS:
        for (row, column), value in np.ndenumerate(q):
            dark = np.isfinite(value) and value < _least([q]) / 2
            text = f"{value:.4g}" if np.isfinite(value) else "no route"
            axes.text(column, row, text, ha="center", va="center", size=7, color="white" if dark else "black")
    figure.colorbar(image, label=f"Q (minus {graph.unit})")
    return figure


class ModelFigures:
    """It keeps one destination's column of the table as training goes on, at ever wider intervals."""

    def __init__(self, model: Model, node: str | None, destination: str | None) -> None:
        self._model, graph = model, model.graph
        self._node = 0 if node is None else graph.node(node)
        self._destination = len(graph.names) - 1 if destination is None else graph.node(destination)
        self._columns: dict[int, Floats] = {}

    def note(self) -> None:
        model = self._model
        if not self._columns or model.epochs >= 1.3 * max(self._columns):
            self._columns[model.epochs] = model.table.q[:, self._destination].copy()

    @paper_style()
    def write(self, beside: Path, formats: list[str]) -> list[Path]:
        figures = {
            "curves": learning_curves(self._model),
            "q-matrix": q_matrix(self._model, self._node),
            "heat-map": self._heat_maps(self._model),
        }
        return save_beside(figures.items(), beside, formats)

    def _heat_maps(self, model: Model) -> Figure:
        graph, columns = model.graph, {**self._columns, model.epochs: model.table.q[:, self._destination]}
        kept = sorted(columns)[1:] or [model.epochs]
        epochs = sorted({kept[round(place)] for place in np.linspace(0, len(kept) - 1, _HEAT_MAPS)})
        figure = Figure((1 + 2.3 * len(epochs), 2.9), layout="constrained")
        figure.suptitle(f"Q towards {shortened(graph.names)[self._destination]}")
        least = _least([columns[epoch] for epoch in epochs])
        order = _by_name(graph)
        names = [graph.names[node] for node in order]
        for place, epoch in enumerate(epochs, start=1):
            axes = figure.add_subplot(1, len(epochs), place, title=f"Epoch {epoch}", xlabel="Next hop")
            grid = _by_origin_and_next_hop(graph, columns[epoch])[np.ix_(order, order)]
            image = _heat(axes, grid, names, names, least)
        figure.axes[0].set_ylabel("Origin")
        figure.colorbar(image, ax=figure.axes, label=f"Q (minus {graph.unit})")
        return figure


def _by_origin_and_next_hop(graph: ArcGraph, column: Floats) -> Floats:
    grid = np.full((len(graph.names),) * 2, -np.inf)
    np.maximum.at(grid, (graph.tails, graph.heads), column)
    return grid


def _by_name(graph: ArcGraph) -> list[int]:
    return sorted(range(len(graph.names)), key=lambda node: natural_order(graph.names[node]))


def _least(tables: list[Floats]) -> float:
    return min(float(table[np.isfinite(table)].min(initial=0)) for table in tables) or -1.0


def _heat(axes: Axes, values: Floats, across: list[str], down: list[str], least: float) -> AxesImage:
    image = axes.imshow(
        np.ma.masked_invalid(values), aspect="auto", interpolation="nearest", vmin=least, vmax=0
    )
    for axis, names in ((axes.xaxis, across), (axes.yaxis, down)):
        shown = names if len(names) <= _MOST_TICKS else []
        upright = axis is axes.xaxis and sum(map(len, shown)) > 24
        axis.set_ticks(
            range(len(shown)), shortened(shown, 16), size=7 if len(shown) < 16 else 4, rotation=90 * upright
        )
    return image


@paper_style()
def write_episode_curves(curve: list[CurvePoint], beside: Path, formats: list[str]) -> list[Path]:
    figure = Figure((7, 3), layout="constrained")
    loss, delay = figure.subplots(1, 2)
    scenarios = list(dict.fromkeys(point.scenario for point in curve))
    for scenario in scenarios:
        points = [(one.episode, one.loss, one.delay_ms) for one in curve if one.scenario == scenario]
        episodes, losses, delays = np.array(points, np.float64).T
        loss.plot(episodes, 100 * losses, ".-")
        delay.plot(episodes, delays, ".-")
    for axes, label in ((loss, "Loss %"), (delay, "Mean delay, ms")):
        axes.set(xlabel="Episode", ylabel=label, ylim=(0, None))
        axes.locator_params("x", integer=True)
    if len(scenarios) <= _MOST_IN_A_KEY:
        figure.legend(list(loss.lines), scenarios, loc="outside upper center", ncols=3, frameon=False)
    return save_beside([("curves", figure)], beside, formats)
