"""`qroute report`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common
from emulator.errors import InputError, RunError, unknown

FIGURE_FORMATS = ("png", "svg", "pdf")


def report(
    folder: common.RecordArgument,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE.html", help="By default, DIR/report.html.")
    ] = None,
    figures: Annotated[
        str, typer.Option("--figures", help="Also draw figures beside it: png, svg, pdf, or several.")
    ] = "",
) -> None:
    """Write a recorded run, with its replay and summary, as one HTML file that works offline."""
    from emulator.record.folder import read_record
    from emulator.web.document import report_page

    page = out or folder / "report.html"
    formats = figures.casefold().replace(",", " ").split()
    with common.plain_errors():
        if page.suffix.casefold() not in (".html", ".htm"):
            raise InputError("the report's name must end in .html", "--out")
        for ending in formats:
            if ending not in FIGURE_FORMATS:
                raise unknown("figure format", ending, FIGURE_FORMATS)
        record, drawn = read_record(folder), []
        try:
            _write_whole(page, report_page(record))
            if formats:
                from emulator.web.figures import write_figures

                drawn = write_figures(record, page.with_suffix(""), formats)
        except OSError as error:
            raise RunError(f"could not write the report {page}: {error.strerror}") from error
    print(*drawn, f"Open {page} in a browser to replay the run.", sep="\n")


def _write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(text, "utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
