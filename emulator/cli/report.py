"""`qroute report`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common


def report(
    folder: common.RecordArgument,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE.html", help="By default, DIR/report.html.")
    ] = None,
    figures: common.FiguresOption = "",
) -> None:
    """Write a recorded run, with its replay and summary, as one HTML file that works offline."""
    from emulator.formats.writing import replacing
    from emulator.reports.document import report_page, showable_record

    page = out or folder / "report.html"
    with common.plain_errors():
        common.check_ending(page, "--out", ("html", "htm"))
        formats = common.figure_formats(figures)
        record, drawn = showable_record(folder), []
        with replacing(page) as partial:
            partial.write_text(report_page(record), "utf-8")
        if formats:
            from emulator.reports.run.figures import write_figures

            drawn = write_figures(record, page.with_suffix(""), formats)
    print(*drawn, f"Open {page} in a browser to replay the run.", sep="\n")
