"""What a change makes worse, as a short table in Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from emulator.network.units import bit_rate_text
from emulator.reports.capacity.decisions import Section, failure_name
from emulator.reports.run.summary_sheet import direction, percent, plural

_MARKDOWN = re.compile(r"[\\|*`<\[~]|(?<![^\W_])_")
MOST_ROWS = 20


def regressions_section(found: Mapping[str, Any]) -> Section:
    """A row for each regression or, if they are many, for each link or demand with its worst failure."""
    counts, limit = found["against"], percent(found.get("limit", 1))
    alike: defaultdict[tuple[str, ...], list[Mapping[str, Any]]] = defaultdict(list)
    for one in found["regressions"]:
        alike[one["kind"], one["link"], one["from"], one["to"]].append(one)
    harms = f"an overload past {limit}, traffic cut off, lost or left on what is drained, or a broken SLA"
    lines = [
        f"The change has {plural(counts['worse'], 'regression')}."
        if alike
        else "The change has no regressions.",
        f"Each is new or worse: {harms}." if alike else f"Nothing is new or worse: {harms}.",
        f"Bad before and no worse: {counts['no_worse']:,}. Mended: {counts['mended']:,}.",
    ]
    rows, lines = [[one] for one in found["regressions"]], [" ".join(lines[:2]), lines[2]]
    if is_grouped := len(rows) > MOST_ROWS and len(alike) < len(rows):
        rows = list(alike.values())
        lines.append(f"They are in {plural(len(rows), 'place')}, each shown with its worst failure.")
    return Section("The change", lines, rows, partial(_row, is_grouped=is_grouped), "rows")


def as_markdown(rows: list[dict[str, str]]) -> Iterator[str]:
    cells = [list(rows[0]), *([_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in (cells[0], ["-" * width for width in widths], *cells[1:]):
        yield f"| {' | '.join(map(str.ljust, line, widths))} |"


def _row(alike: list[Mapping[str, Any]], is_grouped: bool) -> dict[str, str]:
    worst = alike[0]
    where, before, after = f"{worst['from']} to {worst['to']}", worst["before"], worst["after"]
    if worst["kind"] == "overload":
        where = direction(worst) if worst["link"] else f"node {worst['from']}"
        what, figures = "overload", ["-" if one is None else f"{one:.1%}" for one in (before, after)]
    elif worst["kind"] == "cut_off":
        what, figures = "cut off", [bit_rate_text(one) if one else "-" for one in (before, after)]
    elif worst["kind"] == "drained":
        where = worst["link"] or f"node {worst['from']}"
        what, figures = "drained but in use", [bit_rate_text(one) if one else "-" for one in (before, after)]
    elif worst["kind"] == "loss":
        where = where if worst["from"] else "all traffic"
        what, figures = "loss", [percent(one) if one else "-" for one in (before, after)]
    else:
        what, figures = (
            "past SLA",
            [f"{before:.2f} ms" if before else "met", f"{after:.2f} ms" if after else "lost"],
        )
    others = (worst["demands"] or 1) - 1
    return {
        "Worse": what,
        "Where": where + f", and {others:,} more" * bool(others),
        "When failed": failure_name(worst),
        "Before": figures[0],
        "After": figures[1],
    } | ({"Regressions": f"{len(alike):,}"} if is_grouped else {})
