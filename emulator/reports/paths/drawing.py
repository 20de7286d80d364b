"""A graph with paths on it."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from emulator.paths.graph import ArcGraph
from emulator.reports.figure_style import BLUE, GREY, ORANGE, Stroke, paper_style, save
from emulator.reports.labels import shortened

_PATH_STROKES = [Stroke(BLUE, 3.0), Stroke(ORANGE, 1.4, "--")]
_MOST_LABELLED_ARCS = 60
_MOST_LABELLED_NODES = 60
_MOST_ARROWS = 400
_BOW = 0.14


@paper_style()
def write_graph(
    graph: ArcGraph,
    title: str,
    paths: Mapping[str, list[int]],
    labels: Mapping[tuple[int, int], float],
    file: Path,
) -> None:
    """The first path is drawn solid and the second dashed. A large graph has labels only along them."""
    points, figure = graph.layout(), Figure((7, 5.6), layout="constrained")
    axes = figure.add_subplot(aspect="equal", title=title)
    arcs = set(zip(graph.tails.tolist(), graph.heads.tolist(), strict=True))
    on_paths = {arc for path in paths.values() for arc in pairwise(path)}
    all_labelled = len(arcs) <= _MOST_LABELLED_ARCS
    radius = 9 if len(points) <= _MOST_LABELLED_NODES and max(map(len, graph.names)) <= 3 else 3

    def bow(arc: tuple[int, int]) -> float:
        return _BOW if all_labelled and arc[::-1] in arcs else 0.0

    def draw(arc: tuple[int, int], stroke: Stroke) -> None:
        arrow = FancyArrowPatch(
            *map(tuple, points[list(arc)]), arrowstyle="-|>", connectionstyle=f"arc3,rad={bow(arc)}"
        )
        arrow.set(**stroke._asdict(), mutation_scale=9)
        arrow.shrinkA = arrow.shrinkB = radius + 1
        axes.add_patch(arrow)

    plain = {arc for arc in arcs if len(arcs) > _MOST_ARROWS or (not all_labelled and arc[::-1] in arcs)}
    axes.add_collection(
        LineCollection([points[list(arc)] for arc in sorted(plain)], colors=GREY, linewidths=0.5)
    )
    for arc in sorted(arcs - plain):
        draw(arc, Stroke(GREY, 0.7))
    for path, stroke in zip(paths.values(), _PATH_STROKES, strict=False):
        for arc in pairwise(path):
            draw(arc, stroke)
    for arc in sorted(arcs if all_labelled else on_paths):
        (x, y), (dx, dy) = points[list(arc)].mean(axis=0), points[arc[1]] - points[arc[0]]
        text = f"{labels[arc]:.4g}" if np.isfinite(labels[arc]) else "-"
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        axes.text(
            x + bow(arc) * dy / 2, y - bow(arc) * dx / 2, text, size=6.5, ha="center", va="center", bbox=box
        )

    axes.scatter(
        points[:, 0], points[:, 1], (2 * radius) ** 2, "white", edgecolors="0.15", linewidths=0.8, zorder=3
    )
    names, visited = shortened(graph.names), {node for path in paths.values() for node in path}
    for node in range(len(points)) if len(points) <= _MOST_LABELLED_NODES else visited:
        offset = (0, 0 if radius > 3 else 8)
        axes.annotate(
            names[node], tuple(points[node]), offset, textcoords="offset points", ha="center", va="center"
        )
    if paths:
        keys = [stroke.sample() for stroke in _PATH_STROKES[: len(paths)]]
        figure.legend(keys, list(paths), loc="outside lower center", ncols=2, frameon=False)
    axes.margins(0.06)
    axes.set_axis_off()
    save(figure, file)
