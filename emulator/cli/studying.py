"""The options and the progress bar of the commands that make many runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from emulator.cli import common

if TYPE_CHECKING:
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
def study_with_progress(out: Path | None, workers: int | None, scheduler: str | None) -> Iterator["Study"]:
    from rich.progress import MofNCompleteColumn, Progress

    from emulator.studies.study import Study

    study, errors = Study(out, workers, scheduler), common.console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("runs", total=None)
        study.on_progress = lambda done, total: bar.update(task, completed=done, total=total)
        yield study
