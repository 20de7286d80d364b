"""The options and the progress bar of the commands that make many runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from emulator.cli import common
from emulator.cli.interrupts import on_interrupt

if TYPE_CHECKING:
    from emulator.studies.folder import StudyIdentity
    from emulator.studies.study import Study

OutOption = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Keep results here; run again to resume.")
]
WorkersOption = Annotated[
    int | None, Option("--workers", min=1, max=512, help="Local processes. Default: one a core.")
]
SchedulerOption = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]


@contextmanager
def study_with_progress(
    question: "StudyIdentity", out: Path | None, workers: int | None, scheduler: str | None
) -> Iterator["Study"]:
    from rich.progress import MofNCompleteColumn, Progress

    from emulator.studies.folder import StudyFolder
    from emulator.studies.study import Study

    folder, errors = StudyFolder(out, question) if out else None, common.console(stderr=True)
    study = Study(folder, workers, scheduler)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with (
        on_interrupt(_abandon),
        Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar,
    ):
        task = bar.add_task("runs", total=None)
        study.on_progress = lambda done, total: bar.update(task, completed=done, total=total)
        yield study
    if folder and folder.earlier:
        common.print_notes([f"the study has changed, so its earlier results are now in {folder.earlier}"])


def require_written(study: "Study") -> None:
    """Call once the results have been shown."""
    if study.write_error:
        print(f"error: {study.write_error}", file=sys.stderr)
        raise Exit(common.RUN_FAILED)


def _abandon() -> None:
    """Every result so far is already stored."""
    raise KeyboardInterrupt
