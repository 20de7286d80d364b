"""The tables and the page that a finished study leaves in its folder."""

from pathlib import Path
from typing import Any

from emulator.formats.result_tables import write_tables
from emulator.formats.writing import write_texts
from emulator.record.folder import read_record
from emulator.reports.studies.comparison_page import write_report
from emulator.reports.studies.whatif_page import whatif_page
from emulator.scenario.plan import Plan
from emulator.studies.compare import Comparison
from emulator.studies.folder import StudyFolder


def write_comparison(
    result: Comparison, title: str, changes: dict[str, object], folder: StudyFolder, formats: list[str]
) -> Path:
    if result.runs:
        write_tables(result.runs, folder.path / "runs")
    records = {name: read_record(folder.record_of(job)) for name, job in result.replayed.items()}
    return write_report(result, title, changes, records, folder.path, formats)


def write_whatif(
    found: dict[str, Any], plan: Plan, title: str, changes: dict[str, object], out: Path
) -> None:
    write_tables([{**case, "router": found["router"]} for case in found["cases"]], out / "cases")
    write_texts({out / "report.html": whatif_page(title, plan, changes, found)})
