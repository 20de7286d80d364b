"""The parts of an offline page of results. Each takes text, and returns HTML in which it stays text."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from html import escape
from typing import Literal

from emulator.errors import Caveat
from emulator.reports.document import page

_THEMED = {
    "#ffffff": "var(--paper)",
    "#f3f5f8": "var(--control)",
    "#000000": "var(--ink)",
    "#17202b": "var(--ink)",
    "#0072b2": "var(--route)",
}


def sheet_page(title: str, subtitle: str, parts: Iterable[str], **given: str) -> str:
    return page("sheet", f"<main>{''.join(parts)}</main>", title, subtitle, **given)


def opening(description: str, verdict: Iterable[str], facts: Mapping[str, str]) -> str:
    """What came of it, and what was run."""
    words = paragraphs([" ".join(verdict)], "verdict") + paragraphs(filter(None, [description]))
    return f'<section class="opening">{words}{definitions(facts)}</section>'


def definitions(facts: Mapping[str, str]) -> str:
    entries = (f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in facts.items())
    return f"<dl>{''.join(entries)}</dl>"


def section(heading: str, *parts: str) -> str:
    """Nothing, if the parts are empty."""
    return f"<section><h2>{escape(heading)}</h2>{''.join(parts)}</section>" if any(parts) else ""


def paragraphs(texts: Iterable[str], kind: str = "") -> str:
    return "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts)


def bullets(texts: Iterable[str]) -> str:
    return f'<ul class="points">{"".join(f"<li>{escape(text)}</li>" for text in texts)}</ul>'


def warnings(texts: Iterable[str]) -> str:
    """The notes that may change the answer, for near the top of a page."""
    caveats = (sentence(text) for text in texts if isinstance(text, Caveat))
    return section("Warnings", paragraphs(caveats, "warning"))


def notes(texts: Iterable[str]) -> str:
    """The harmless ones."""
    harmless = (sentence(text) for text in texts if not isinstance(text, Caveat))
    return section("Notes", paragraphs(harmless, "faint"))


def sentence(note: str) -> str:
    return f"{note[:1].upper()}{note[1:]}." if re.match(r"[a-z]+,? ", note) else f"{note}."


def figures(svgs: Iterable[str]) -> str:
    """They take the page's theme."""

    def themed(tag: re.Match[str]) -> str:
        return re.sub(r"#[0-9a-f]{6}(?=[;\"])", lambda colour: _THEMED.get(colour[0], colour[0]), tag[0])

    return f'<div class="figures">{re.sub("<[^>]*>", themed, "".join(svgs))}</div>'


def beside(left: str, right: str) -> str:
    return f'<div class="beside"><div>{left}</div><div>{right}</div></div>'


def bad_cells(rows: list[list[str]], is_bad: Callable[[str], bool]) -> dict[tuple[int, int], str]:
    """As a table's `marks`."""
    return {
        (row, at): "bad" for row, cells in enumerate(rows) for at, text in enumerate(cells) if is_bad(text)
    }


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    text_columns: Collection[int] = (0,),
    terms: Mapping[str, str] | None = None,
    marks: Mapping[tuple[int, int], str] | None = None,
    if_narrow: Literal["scrolls", "stacks", "wraps"] = "scrolls",
) -> str:
    """`terms` end sentences that begin with a heading. `marks` are "best" or "bad", by row and column."""
    labels = [f' data-label="{escape(heading)}"' * (if_narrow == "stacks") for heading in headings]

    def line(tag: str, cells: Sequence[str], row: int) -> str:
        kinds = (
            f"{'text' * (column in text_columns)} {(marks or {}).get((row, column), '')}".strip()
            for column in range(len(cells))
        )
        return "".join(
            f'<{tag} class="{kind}"{label}>{escape(cell)}</{tag}>'
            for kind, label, cell in zip(kinds, labels, cells, strict=False)
        )

    body = "".join(
        f"<tr>{line('th' if len(cells) == 1 else 'td', cells, row)}</tr>" for row, cells in enumerate(rows)
    )
    explained = "".join(
        f"<li><dfn>{escape(term)}</dfn> {escape(terms[term])}.</li>"
        for term in headings
        if terms and term in terms
    )
    return (
        f'<div class="scrolls" tabindex="0"><table data-if-narrow="{if_narrow}">'
        f"<thead><tr>{line('th', headings, -1)}</tr></thead>"
        f'<tbody>{body}</tbody></table></div><ul class="terms">{explained}</ul>'
    )
