"""A process as a picture, or as an offline page with its tables."""

from pathlib import Path

from emulator.formats.writing import write_texts
from emulator.paths.mining.paths import Answer
from emulator.paths.mining.process import Process
from emulator.reports import html as sheet
from emulator.reports.figure_style import inline_svg, paper_style, save
from emulator.reports.paths.findings import findings, headline, tables, terms, verdict
from emulator.reports.paths.process_picture import process_figure


def write_picture(process: Process, answer: Answer, title: str, path: Path) -> None:
    """The file's ending says which."""
    with paper_style():
        figure = process_figure(process, answer)
        if path.suffix.casefold() != ".html":
            save(figure, path)
            return
        svg = inline_svg(figure)
    found = findings(process, answer)
    size, columns, *remarks = headline(found)
    unexplained, sections = terms(found), []
    for name, headings, rows in tables(found):
        sections.append(sheet.section(name, sheet.table(headings, rows, [len(headings) - 1], unexplained)))
        unexplained = {term: text for term, text in unexplained.items() if term not in headings}
    parts = [
        sheet.opening("", [verdict(found)], {"Log": size, "Columns": columns.removeprefix("Read as: ")}),
        sheet.warnings(process.notes),
        sheet.beside(sheet.section("The process", sheet.figures([svg])), "".join(sections)),
        sheet.section("The search", sheet.paragraphs(remarks, "faint")),
        sheet.notes(process.notes),
    ]
    write_texts({path: sheet.sheet_page(title, "The ways through a process, from its event log", parts)})
