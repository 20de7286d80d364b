"""A record as figures for a paper: vector text, one or two columns wide, legible in grey."""

from collections.abc import Iterator
from itertools import chain, compress
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from emulator.network.units import SECOND
from emulator.planning.arcs import Floats
from emulator.record.frames import Rows
from emulator.record.outline import RunRecord
from emulator.reports.figure_style import COLOURS, mark_changes, paper_style, save_beside, use_log_axis
from emulator.reports.handed import marked
from emulator.reports.labels import shortened
from emulator.reports.run.bins import bins_of, steady_bins
from emulator.reports.run.charts import Chart, charts_of
from emulator.reports.run.layout import lay_out
from emulator.reports.run.pair_figure import pair_figure
from emulator.reports.run.summary_sheet import action_of

_DASHES = ["-", "--", ":", "-."]
_MOST_NODE_LABELS = 60


@paper_style()
def write_figures(record: RunRecord, page: Path, formats: list[str], log_loss: bool = False) -> list[Path]:
    signed = ((name, _signed(one, record)) for name, one in _figures(record, log_loss))
    followed = [("followed", pair_figure(record.summary))] if "followed" in record.summary else []
    return save_beside(chain(signed, followed), page, formats)


def _signed(figure: Figure, record: RunRecord) -> Figure:
    """A figure travels without its page, so a yardstick's says what it is."""
    if record.summary.get("handed"):
        figure.suptitle(marked(record.summary["router"], [record.summary]), size=6, color="0.3")
    return figure


def _figures(record: RunRecord, log_loss: bool) -> Iterator[tuple[str, Figure]]:
    bins, charts = bins_of(record), charts_of(record.outline)
    rows = (len(charts) + 1) // 2
    overview = Figure((7, 1.6 * rows), layout="constrained")
    for number, (panel, chart) in enumerate(charts.items(), start=1):
        edges, curves = _curves(record, chart, bins)
        single = Figure((3.4, 2.2), layout="constrained")
        for axes in (overview.add_subplot(rows, 2, number), single.add_subplot()):
            _draw_panel(axes, chart, edges, curves, record)
            if log_loss and panel in ("loss", "drops"):
                use_log_axis(axes, "y", chain.from_iterable(curves.values()))
        yield panel, single
    yield "overview", overview
    yield "map", _map(record)


def _changes(record: RunRecord) -> list[float]:
    """When each event begins, and each outage of a flap begins or ends."""
    faults = (frame.end / SECOND for frame in record.timeline.frames if "faults" in frame.parts)
    return sorted({*faults, *(event.at_s for event in record.outline.events)})


def _curves(record: RunRecord, chart: Chart, bins: list[int]) -> tuple[Floats, dict[str, Floats]]:
    *firsts, count = steady_bins(record, bins) if chart.columns[0] == "delivered_bytes" else bins
    frames, classes = record.timeline.frames[:count], record.outline.classes
    series = np.concatenate([frame.part("series") for frame in frames])
    edges = np.array([*(frames[first].start for first in firsts), frames[-1].end]) / SECOND
    widths = np.diff(edges)

    def curve(rows: Rows, column: str) -> Floats:
        def total(column: str) -> Floats:
            return np.add.reduceat(rows[column].astype(np.float64), firsts)

        per = widths if chart.per == "second" else total("delivered")
        per = per + total("dropped") if chart.per == "ended" else per
        return chart.scale * total(column) / np.where(per > 0, per, np.nan)

    if chart.per is None:
        levels = [frame.part("series")[chart.columns[0]][0] for frame in record.timeline.frames[:-1]]
        edges = np.array([frame.end for frame in record.timeline.frames]) / SECOND
        return edges, {"": chart.scale * np.array(levels, np.float64)}
    if chart.by_class:
        by_class = np.array([frame.part("classes") for frame in frames]).T
        return edges, {name: curve(by_class[at], chart.columns[0]) for at, name in enumerate(classes)}
    lines = {column: curve(series, column) for column in chart.columns}
    if len(lines) == 1:
        return edges, {"": lines[chart.columns[0]]}
    return edges, {name: line for name, line in lines.items() if line.any()}


def _draw_panel(
    axes: Axes, chart: Chart, edges: Floats, curves: dict[str, Floats], record: RunRecord
) -> None:
    for index, (label, values) in enumerate(curves.items()):
        style, colour = _DASHES[index % len(_DASHES)], COLOURS[index % len(COLOURS)]
        axes.stairs(values, edges, baseline=None, label=label, color=colour, linestyle=style, linewidth=1)
    events = [(event.at_s, action_of(dict(event))) for event in record.outline.events]
    mark_changes(axes, _changes(record), events, edges[-1])
    axes.set(
        xlabel="Time (s)" if not (start := record.outline.starts_at) else f"Time (s) from {start}",
        ylabel=chart.label,
        xlim=(0, edges[-1]),
        ylim=(0, 1.08 * max(axes.get_ylim()[1], 1e-3)),
    )
    axes.spines[["top", "right"]].set_visible(False)
    if any(curves):
        axes.legend(frameon=False, fontsize=6)


def _map(record: RunRecord) -> Figure:
    outline, layout = record.outline, lay_out(record.outline, record.timeline)
    use = np.concatenate([frame.part("links") for frame in record.timeline.frames])
    sent = np.bincount(use["channel"], use["bytes"], 2 * len(outline.links))
    rates = sent.reshape(-1, 2).max(axis=1) * 8e-6 / outline.duration_s

    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.add_subplot(aspect="equal")
    axes.add_collection(PolyCollection(layout.land, facecolors="0.96", edgecolors="0.85", linewidths=0.3))
    colours = LinearSegmentedColormap.from_list("use", ["#b4bdc8", "#e0a21c", "#d2521a", "#6e0c3c"])
    segments = [layout.nodes[[link.source, link.target]] for link in outline.links]
    # A terminal has no one place, and a link across the date line would run the whole width.
    shown = [
        not link.is_terminal and np.ptp(ends[:, 0]) < layout.widest_link
        for link, ends in zip(outline.links, segments, strict=True)
    ]
    segments, rates = list(compress(segments, shown)), rates[np.array(shown, bool)]
    lines = LineCollection(
        segments, array=rates, cmap=colours, linewidths=0.6 + 2.4 * rates / (rates.max(initial=0) or 1)
    )
    axes.add_collection(lines)
    named = outline.nodes[: outline.endpoints]
    sizes = np.where(np.arange(len(outline.nodes)) < len(named), 10, 1.5)
    axes.scatter(layout.nodes[:, 0], layout.nodes[:, 1], sizes, "0.15", zorder=3, linewidths=0)
    if len(named) <= _MOST_NODE_LABELS:
        _label(axes, shortened([node.name for node in named]), layout.nodes[: len(named)])
    margin = 0.06 * np.ptp(layout.nodes, axis=0).max()
    low, high = layout.nodes.min(axis=0) - margin, layout.nodes.max(axis=0) + margin
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    figure.colorbar(lines, shrink=0.6, label="Mean traffic in the busier direction (Mbit/s)")
    return figure


def _label(axes: Axes, names: list[str], points: Floats) -> None:
    """Each name goes at the corner of its node that is farthest from other nodes and names."""
    corners = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
    reach, taken = 0.02 * np.ptp(points, axis=0).max(), points
    for index, (name, point) in enumerate(zip(names, points, strict=True)):
        others = np.delete(taken, index, axis=0)
        room = [min(np.hypot(*(others - spot).T).min(), 2 * reach) for spot in point + reach * corners]
        dx, dy = corners[np.argmax(room)]
        taken = np.vstack([taken, point + reach * np.array([dx, dy])])
        across, up = "left" if dx > 0 else "right", "bottom" if dy > 0 else "top"
        axes.annotate(name, tuple(point), (2 * dx, dy), textcoords="offset points", size=6, ha=across, va=up)
