"""A process as a picture. Activities run down one column in their usual order, so no label can collide;
edges that skip ahead bow to the right, and those that go back, to the left. Where cases start or end is
written in the box.
"""

from collections import Counter
from itertools import islice, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path as Outline
from rich.cells import cell_len

from emulator.paths.mining.paths import Answer, ProcessPath
from emulator.paths.mining.process import Process
from emulator.reports.figure_style import BLUE, GREEN, GREY, ORANGE, Stroke
from emulator.reports.labels import shortened
from emulator.reports.paths.findings import duration_text

Ends = tuple[int, int]

_MOST_PLAIN_EDGES = 40
_MOST_MARKED_PATHS = 3
_MOST_ROWS = 80
_BOTTLENECKS = 3
_INK = "#17202b"
_LONGEST_NAME = 46
# In inches.
_ROW, _BOX_HEIGHT, _WIDEST_BOW, _LETTER = 0.5, 0.24, 2.4, 0.066
# Widest first, so that an edge on several paths shows them all.
_MARKS = {
    "commonest": Stroke(ORANGE, 6.0),
    "near-optimal": Stroke(GREEN, 1.6, "--"),
    "best": Stroke(BLUE, 2.2),
}


def process_figure(process: Process, answer: Answer) -> Figure:
    """Call it inside `paper_style`."""

    def edges_of(paths: list[ProcessPath]) -> set[Ends]:
        steps = (path.activities[:_MOST_ROWS] for path in paths[:_MOST_MARKED_PATHS])
        edges = {ends for activities in steps for ends in pairwise((process.start, *activities, process.end))}
        return edges & {*process.edges, *answer.costs}

    marked = {
        "commonest": edges_of([answer.commonest] if answer.commonest else []),
        "best": edges_of(answer.optima),
    }
    marked["near-optimal"] = edges_of(answer.alternatives) - marked["best"]
    counts = Counter({ends: edge.times.count for ends, edge in process.edges.items()})
    slowest = sorted(process.edges, key=lambda ends: -process.edges[ends].times.total)[:_BOTTLENECKS]
    slowest = [ends for ends in slowest if process.edges[ends].times.total]
    notable = {*slowest, *(ends for edges in marked.values() for ends in edges)}
    # The search leaves out loops, however common, so it only says how rare an edge may be.
    rarest = min((counts[ends] for ends in answer.costs if max(ends) < process.start), default=0)
    common = [ends for ends, count in counts.most_common() if max(ends) < process.start and count >= rarest]
    shown = notable.union(common[:_MOST_PLAIN_EDGES])
    # Each activity drawn has at least its usual way in.
    for activity in sorted({activity for ends in shown for activity in ends}):
        shown.update(islice((ends for ends in common if ends[1] == activity != ends[0]), 1))

    order = _usual_order(process, Counter({ends: counts[ends] or 1 for ends in sorted(shown)}))
    on_best = {activity for ends in marked["best"] for activity in ends}
    column = _Column(order, [process.log.activity_names[activity] for activity in order], on_best)
    for activity in order:
        column.note_ends(activity, counts[process.start, activity], counts[activity, process.end])
    shown = {ends for ends in shown if {*ends} <= {*order}}
    heaviest = max(counts.values())
    for ends in sorted(shown):
        column.edge(ends, Stroke(_INK if ends in slowest else GREY, 0.5 + 2.2 * counts[ends] / heaviest))
    colours = dict.fromkeys(slowest, _INK)
    for mark, stroke in _MARKS.items():
        for ends in sorted(marked[mark] & shown):
            column.edge(ends, stroke)
            colours[ends] = stroke.color
    colours = {ends: _INK for ends in shown if ends[0] == ends[1]} | colours
    for ends in sorted(colours.keys() & shown, key=lambda ends: (ends not in slowest, ends)):
        edge = process.edges[ends]
        figure = duration_text(edge.duration) if process.log.costs is None else f"{edge.cost:,.4g}"
        column.label(ends, f"{'⚠ ' * (ends in slowest)}{figure} \u00d7{edge.times.count:,}", colours[ends])

    keys = {mark: stroke.sample() for mark, stroke in _MARKS.items() if marked[mark]}
    keys["other, wider if commoner"] = Stroke(GREY, 1).sample()
    keys["⚠ most time in total"] = Stroke(_INK, 1).sample()
    keys["▶ cases start, ■ end"] = Stroke(GREY, 0).sample()
    column.figure.legend(list(keys.values()), list(keys), loc="upper center", ncols=3, frameon=False)
    measure = process.log.columns.get("cost", "time")
    remarks = [
        f"A label is the step's {process.statistic_name} {measure} over all cases, and how often it is made."
    ]
    for best in answer.optima[:1]:
        real = f"the {best.cases:,} cases on it took a mean of {duration_text(best.cases_mean)}"
        total = duration_text(best.duration)
        remarks.append(
            f"The best path's steps add up to {total}; {real if best.cases else 'no case took it'}."
        )
    if left_out := [counts[ends] for ends in process.edges.keys() - shown if max(ends) < process.start]:
        remarks.append(
            f"Edges not drawn: {len(left_out):,}. The most that one is taken: {max(left_out):,} times."
        )
    column.figure.text(0.5, 0.005, "\n".join(remarks), ha="center", va="bottom", color=_INK, size=7)
    return column.figure


def _usual_order(process: Process, counts: Counter[Ends]) -> list[int]:
    """Each activity in turn is moved to where the least traffic runs backwards, and then the least far."""
    inner = sorted({activity for ends in counts for activity in ends} - {process.start, process.end})
    reached: Counter[int] = Counter()
    visits: Counter[int] = Counter()
    for variant, cases in process.variants.most_common(1_000):
        for place, activity in enumerate(variant):
            reached[activity] += cases * place
            visits[activity] += cases
    inner.sort(key=lambda activity: reached[activity] / (visits[activity] or 1))

    counts = Counter({ends: count for ends, count in counts.items() if ends[1] != process.end})

    def untidiness(order: list[int]) -> float:
        rows = {activity: row for row, activity in enumerate([process.start, *order])}
        return sum(
            count * ((rows[b] < rows[a]) + abs(rows[b] - rows[a]) / len(rows))
            for (a, b), count in counts.items()
        )

    for activity in inner * 2 if len(inner) <= _MOST_ROWS else []:
        rest = [other for other in inner if other != activity]
        inner = min(([*rest[:row], activity, *rest[row:]] for row in range(len(inner))), key=untidiness)
    return inner


class _Column:
    """Drawn in inches, with y running down."""

    def __init__(self, order: list[int], names: list[str], on_best: set[int]) -> None:
        names = shortened(names, _LONGEST_NAME)
        self._rows = {activity: row for row, activity in enumerate(order)}
        self._half = _LETTER * max(map(cell_len, names), default=0) / 2 + 0.55
        self._labelled: list[tuple[float, float]] = []
        reach, height = max(self._half + self._bow(len(order)) + 0.6, 2.6), _ROW * len(order) + 0.85
        self.figure = Figure((2 * reach, height))
        self._axes: Axes = self.figure.add_axes((0, 0, 1, 1), xlim=(-reach, reach), ylim=(height - 0.7, -0.7))
        self._axes.set_axis_off()
        for row, name in enumerate(names):
            corner = (-self._half, row * _ROW - _BOX_HEIGHT / 2)
            box = FancyBboxPatch(corner, 2 * self._half, _BOX_HEIGHT, "round,pad=0,rounding_size=0.06")
            box.set(facecolor="#f3f5f8", edgecolor=_INK, linewidth=0.8, zorder=3)
            if order[row] in on_best:
                box.set(edgecolor=BLUE, linewidth=1.8)
            self._axes.add_patch(box)
            self._axes.text(0, row * _ROW, name, ha="center", va="center", zorder=4)

    def note_ends(self, activity: int, starting: int, ending: int) -> None:
        for cases, sign, side, align in ((starting, "▶", -1, "left"), (ending, "■", 1, "right")):
            if cases:
                place = side * (self._half - 0.05), self._rows[activity] * _ROW
                self._axes.text(
                    *place, f"{sign} {cases:,}", size=6, color=_INK, ha=align, va="center", zorder=4
                )

    def edge(self, ends: Ends, stroke: Stroke) -> None:
        curve = Outline(self._curve(ends), [Outline.MOVETO, *[Outline.CURVE4] * 3])
        is_band = stroke.linewidth > 5
        arrow = FancyArrowPatch(path=curve, arrowstyle="-" if is_band else "-|>", mutation_scale=8)
        arrow.set(**stroke._asdict(), capstyle="butt", alpha=0.6 if is_band else 1)
        self._axes.add_patch(arrow)

    def label(self, ends: Ends, text: str, colour: str) -> None:
        """Near the arrow, where edges have parted, or the next place along that no other label has."""
        points = self._curve(ends)
        straight = points[0][0] == 0
        for t in (0.5,) if straight or ends[0] == ends[1] else (0.85, 0.75, 0.65, 0.5, 0.35, 0.2):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
            x, y = np.dot(weights, points)
            x += 0.5 if straight else 0.4 if x > 0 else -0.4
            if all(abs(x - other_x) > 0.85 or abs(y - other_y) > 0.14 for other_x, other_y in self._labelled):
                self._labelled.append((x, y))
                box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
                self._axes.text(
                    x, y, text, size=7, color=colour, ha="center", va="center", bbox=box, zorder=5
                )
                return

    def _bow(self, rows: int) -> float:
        return _WIDEST_BOW * (rows + 0.5) / (rows + 9)

    def _curve(self, ends: Ends) -> list[tuple[float, float]]:
        first, last = (self._rows[end] for end in ends)
        if last == first + 1:
            top, bottom = first * _ROW + _BOX_HEIGHT / 2, last * _ROW - _BOX_HEIGHT / 2
            return [(0, top + (bottom - top) * third / 3) for third in range(4)]
        side = 1 if last > first else -1
        edge, out = side * self._half, side * (self._half + 4 / 3 * self._bow(abs(last - first)) + 0.1)
        leaves, arrives = first * _ROW + side * 0.06, last * _ROW - side * 0.06
        return [(edge, leaves), (out, leaves), (out, arrives), (edge, arrives)]
