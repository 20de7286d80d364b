"""A comparison as figures, and as one offline page on which two routers replay side by side."""

import html
import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from string import Template

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.formats.figures import COLOURS, inline_svg, paper_style, save
from emulator.formats.writing import html_table, write_texts
from emulator.record.outline import RunRecord
from emulator.record.sheet import caption, summary_sheet
from emulator.studies.compare import Comparison, Group
from emulator.web.document import packed_text, recording_of, shell

_PAGE = Path(__file__).with_name("page")
_PANELS = {"delay": "Delay ms", "loss": "Loss %", "recovery": "Recovery ms"}
_MARKERS = "os^vD"


def write_report(
    comparison: Comparison, title: str, records: list[RunRecord], folder: Path, formats: list[str]
) -> Path:
    drawings = []
    with paper_style():
        for name, figure in _figures(comparison):
            for ending in formats:
                save(figure, folder / f"{name}.{ending}")
            drawings.append(inline_svg(figure))
    headings, rows = comparison.table()
    runs, nonce = [record.summary for record in records], secrets.token_urlsafe()
    # The frames are written by this page, so its policy, and its nonce, are theirs too.
    replays = {
        "shell": shell(nonce, "@recording@", "'none'"),
        "recordings": [recording_of(record) for record in records],
    }
    seeds = max(len(group.runs) for group in comparison.groups)
    page = Template((_PAGE / "comparison.html").read_text("utf-8")).substitute(
        nonce=nonce,
        title=html.escape(title),
        seeds=f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed.",
        table=html_table([headings, *rows]),
        figures="".join(drawings),
        caption=html.escape(caption(runs[0])) if runs else "",
        summary=html_table([[label, *cells] for label, cells in summary_sheet(runs)]) if runs else "",
        duration=runs[0]["duration_s"] if runs else 0,
        replays=packed_text(json.dumps(replays)),
        script=(_PAGE / "comparison.js").read_text("utf-8"),
    )
    write_texts({folder / "report.html": page})
    return folder / "report.html"


def _figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    for name, figure_name in _PANELS.items():
        if name != "recovery" or any(run["events"] for run in comparison.runs):
            figure = Figure((3.6, 2.6), layout="constrained")
            axes = figure.add_subplot()
            (_draw_curves if comparison.groups[0].varied else _draw_bars)(
                axes, comparison.groups, figure_name
            )
            axes.spines[["top", "right"]].set_visible(False)
            yield name, figure


def _draw_bars(axes: Axes, groups: list[Group], figure: str) -> None:
    for row, group in enumerate(groups):
        if found := group.interval(figure):
            axes.barh(row, found.mean, 0.6, xerr=found.margin, color=COLOURS[row % len(COLOURS)], capsize=2)
        else:
            axes.text(0, row, " never" if figure.startswith("Recovery") else " none", va="center")
    axes.set_yticks(range(len(groups)), [group.router for group in groups])
    axes.set(xlabel=figure, xlim=(0, None), ylim=(len(groups) - 0.5, -0.5))


def _draw_curves(axes: Axes, groups: list[Group], figure: str) -> None:
    """Against the first varied setting: as a share of the bound, if that is what it moves."""
    key = next(iter(groups[0].varied))
    values = list(dict.fromkeys(group.varied[key] for group in groups))
    by_load = None not in (loads := {group.load for group in groups}) and len(loads) >= len(values) > 1
    lines: dict[str, list[tuple[float, float, float]]] = {}
    for group in groups:
        label = ", ".join(
            [group.router, *(f"{other}={value}" for other, value in group.varied.items() if other != key)]
        )
        found, x = (
            group.interval(figure),
            100 * (group.load or 0) if by_load else values.index(group.varied[key]),
        )
        lines.setdefault(label, []).append(
            (x, found.mean if found else float("nan"), (found and found.margin) or 0)
        )
    for number, (label, points) in enumerate(lines.items()):
        colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
        xs, means, margins = zip(*sorted(points), strict=True)
        line, *_ = axes.errorbar(
            xs, means, margins, color=colour, marker=marker, markersize=3, linewidth=1, capsize=2, label=label
        )
        line.set(clip_on=False, zorder=3)  # A router that loses nothing lies on the axis.
    if not by_load:
        axes.set_xticks(range(len(values)), values)
    axes.set(xlabel="Load, % of the capacity bound" if by_load else key, ylabel=figure, ylim=(0, None))
    axes.legend(frameon=False, fontsize=6)
