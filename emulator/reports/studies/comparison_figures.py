"""A comparison's figures: bars for one setting, and curves for several."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import nan
from textwrap import wrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.reports.figure_style import BLUE, COLOURS, GREY, use_log_axis
from emulator.reports.handed import marked
from emulator.reports.labels import LONGEST_LABEL, shortened
from emulator.reports.studies.comparison_columns import cell, mean_of
from emulator.reports.studies.differences_sheet import in_brief, setting_of
from emulator.reports.studies.standings import Standings
from emulator.reports.summary_figures import NOT_BY_THE_END, Compared
from emulator.studies.compare import Comparison, Group
from emulator.studies.figures import PICTURES

_MARKERS, _DASHES = "os^vD", ["-", "--", ":", "-."]
_NUMBER_AND_UNIT = r"(\d+\.?\d*(?:e-?\d+)?) ?([A-Za-z/%]*)"
_WIDE_RANGE = 100
# In inches.
_TEXT_ROW, _TALLEST = 0.13, 40
# In letters.
_WIDE_LINE = 56


def comparison_figures(standings: Standings, log_loss: bool) -> Iterator[tuple[str, Figure]]:
    """That of the classes has a panel for each."""
    comparison, columns = standings.comparison, standings.columns
    groups = comparison.groups
    height = 2.4 if groups[0].varied else 0.8 + _rows_height(_bar_names(comparison))
    for name in PICTURES:
        is_log = log_loss and name in ("loss", "class_loss")
        if (drawn := [column for column in columns if column.drawn_as == name]) and comparison.runs:
            figure = Figure((3.6, height * len(drawn)), layout="constrained")
            for number, column in enumerate(drawn, start=1):
                axes = figure.add_subplot(len(drawn), 1, number)
                axes.spines[["top", "right"]].set_visible(False)
                if groups[0].varied:
                    _draw_curves(axes, groups, column, is_log)
                else:
                    _draw_bars(axes, comparison, column, is_log)
            if groups[0].varied:
                curves, labels = axes.get_legend_handles_labels()
                figure.legend(
                    handles=curves, frameon=False, fontsize=6.5, loc="outside lower left", handlelength=3.5
                )
                figure.set_figheight(figure.get_figheight() + _TEXT_ROW * len("\n".join(labels).splitlines()))
            yield name, figure
    if standings.has_intervals and comparison.runs:
        yield "differences", _differences(standings)


def _differences(standings: Standings) -> Figure:
    """The first router's, in the figure that the verdict goes by. One that names no winner is hollow."""
    shown = [one for one in in_brief(standings) if one.column is standings.headline]
    settings = shortened([setting_of(one.group) for one in shown])
    labels = [
        _wrapped(f"vs {marked(one.other.router, one.other.runs)}\n{setting}")
        for one, setting in zip(shown, settings, strict=True)
    ]
    figure = Figure((3.6, min(0.9 + _rows_height(labels), _TALLEST)), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for row, one in enumerate(shown):
        if found := one.interval:
            fill = BLUE if one.winner else "white"
            axes.errorbar(found.mean, row, xerr=found.margin, fmt="o", color=BLUE, mfc=fill, ms=4, capsize=2)
        axes.text(1.02, row, one.verdict, size=7, va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(shown)), labels, size=7)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    figure.supxlabel(f"Difference in {standings.headline.name}", size=8)
    figure.suptitle(_wrapped(marked(shown[0].group.router, shown[0].group.runs), _WIDE_LINE), size=8)
    return figure


def _wrapped(label: str, width: int = LONGEST_LABEL) -> str:
    return "\n".join(
        line for part in label.splitlines() for line in wrap(part, width, break_on_hyphens=False)
    )


def _rows_height(labels: list[str]) -> float:
    lines = max((label.count("\n") + 1 for label in labels), default=0)
    return len(labels) * _TEXT_ROW * max(lines + 0.5, 2.3)


def _bar_names(comparison: Comparison) -> list[str]:
    groups = comparison.groups
    return [
        _wrapped(marked(name, group.runs, "\n"))
        + f"\n{len(group.runs)} of {comparison.seeds} runs" * (len(group.runs) < comparison.seeds)
        for name, group in zip(shortened([group.router for group in groups]), groups, strict=True)
    ]


def _draw_bars(axes: Axes, comparison: Comparison, column: Compared, is_log: bool) -> None:
    """On a logarithmic axis they are points, as a bar's length would mean nothing."""
    groups = comparison.groups
    for row, group in enumerate(groups):
        found, colour = mean_of(group, column), COLOURS[row % len(COLOURS)]
        if found and is_log:
            point, *_ = axes.errorbar(
                found.mean, row, xerr=found.margin, fmt="o", color=colour, ms=4, capsize=2
            )
            point.set(clip_on=False, zorder=3)
        elif found:
            axes.barh(row, found.mean, 0.6, xerr=found.margin, color=colour, capsize=2)
        end = found.mean + (found.margin or 0) if found else 0
        text = cell(group, column, has_margin=False)
        axes.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(groups)), _bar_names(comparison))
    axes.set(
        xlabel=column.name, xlim=(0, 1.2 * max(axes.get_xlim()[1], 0.01)), ylim=(len(groups) - 0.5, -0.5)
    )
    if is_log:
        use_log_axis(axes, "x", _means(groups, column), room=4)


def _means(groups: list[Group], column: Compared) -> list[float]:
    return [found.mean for group in groups if (found := mean_of(group, column))]


def axis_key(groups: list[Group]) -> tuple[str, bool]:
    """The varied setting to plot against, and whether it moves the load. That one is preferred."""
    keys = sorted(groups[0].varied, key=lambda key: not re.fullmatch(r"(?i)traffic\..*\.(load|rate)", key))
    for key in keys if None not in {group.load for group in groups} else []:
        lines = _lines(groups, key).values()
        if all(len({round(one.load or 0, 6) for one in line}) == len(line) > 1 for line in lines):
            return key, True
    return keys[0], False


def _lines(groups: list[Group], key: str) -> dict[tuple[str, str], list[Group]]:
    """By router, and by the other settings."""
    lines = defaultdict(list)
    for group in groups:
        others = "".join(f", {other}={value}" for other, value in group.varied.items() if other != key)
        lines[group.router, others].append(group)
    return lines


def _as_numbers(values: list[str]) -> tuple[list[float], str]:
    """With their unit. None of them, unless all are different numbers in one unit."""
    found = [match for value in values if (match := re.fullmatch(_NUMBER_AND_UNIT, value))]
    numbers, units = [float(match[1]) for match in found], {match[2] for match in found}
    return (numbers, units.pop()) if len({*numbers}) == len(values) and len(units) == 1 else ([], "")


def _draw_curves(axes: Axes, groups: list[Group], column: Compared, is_log: bool) -> None:
    key, by_load = axis_key(groups)
    values, lines = list(dict.fromkeys(group.varied[key] for group in groups)), _lines(groups, key)
    numbers, unit = _as_numbers(values)
    places, is_a_scale = dict(zip(values, numbers or range(len(values)), strict=True)), by_load or numbers
    routers, settings = (list(dict.fromkeys(names)) for names in zip(*lines, strict=True))
    rows_above = 0
    for (router, setting), line in lines.items():
        points = {100 * (one.load or 0) if by_load else places[one.varied[key]]: one for one in line}
        xs, colour = sorted(points), COLOURS[routers.index(router) % len(COLOURS)]
        found = [mean_of(points[x], column) for x in xs]
        style = settings.index(setting) if len(settings) > 1 else routers.index(router)
        drawn, *_ = axes.errorbar(
            xs,
            [one.mean if one else nan for one in found],
            [(one and one.margin) or 0 for one in found],
            color=colour,
            marker=_MARKERS[style % len(_MARKERS)],
            linestyle=_DASHES[style % len(_DASHES)] if is_a_scale else "",
            markersize=3,
            linewidth=1,
            capsize=2,
            label=_wrapped(marked(router, [run for one in line for run in one.runs]) + setting, _WIDE_LINE),
        )
        drawn.set(clip_on=False, zorder=3)  # A router that loses nothing lies on the axis.
        axes.update_datalim([(x, 0) for x in xs])
        # A point that is only a floor is marked as such.
        absent = [x for x, one in zip(xs, found, strict=True) if not one or cell(points[x], column)[0] == "≥"]
        for x in absent:
            text = cell(points[x], column, has_margin=False).replace(" in ", " ").replace(" of ", "/")
            text = text.replace(NOT_BY_THE_END, "> end")
            offset = (0, 72 * _TEXT_ROW * (rows_above + 0.5))
            axes.annotate(
                text,
                (x, 1),
                offset,
                axes.get_xaxis_transform(),
                "offset points",
                color=colour,
                size=7,
                ha="center",
            )
        rows_above += bool(absent)
    if not is_a_scale:
        axes.set_xticks(range(len(values)), shortened(values, 14))
    elif not by_load and 0 < _WIDE_RANGE * min(numbers) <= max(numbers):
        axes.set_xscale("log")
    axes.autoscale_view()
    name = "Load, % of the capacity bound" if by_load else key + f", {unit}" * bool(unit)
    axes.set(xlabel=name, ylabel=column.name, ylim=(0, None))
    if is_log:
        use_log_axis(axes, "y", _means(groups, column))
