"""How to train: the settings, the article's preset, and phase schedules."""

from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from emulator.errors import InputError, located, quoted, unknown
from emulator.formats.tables.columns import ENDS
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.records import read_records
from emulator.formats.tables.table import read_table
from emulator.formats.tables.unknown_columns import Rules
from emulator.network.limits import check_count
from emulator.network.strict import StrictModel
from emulator.paths.graph import ArcGraph

MOST_EPOCHS = 100_000
MOST_PAIRS = 1_000_000
_MOST_PHASES = 1_000


class Phase(StrictModel):
    """With no `epochs`, it lasts until the table has converged."""

    epochs: int | None = Field(None, ge=0, le=MOST_EPOCHS)
    alpha: float = Field(1.0, gt=0, le=1)
    gamma: float = Field(1.0, gt=0, le=1)
    epsilon: float = Field(0.1, ge=0, le=1)


class Settings(Phase):
    """With no `pairs`, an epoch covers every pair. With no `max_hops`, it is 100 or the number of nodes."""

    pairs: int | None = Field(None, ge=1, le=MOST_PAIRS)
    initial: Literal["unknown", "zero"] = "unknown"
    trajectories: bool = False
    max_hops: int | None = Field(None, ge=1, le=10_000)
    penalty: float = Field(1.0, ge=0, le=1e12)
    seed: int = 1


ARTICLE = {
    "epochs": 100,
    "alpha": 0.05,
    "gamma": 0.95,
    "epsilon": 1.0,
    "pairs": 1000,
    "initial": "zero",
    "max_hops": 100,
}
# Trajectories find routes by trying them, which takes optimism, and their noise never dies away.
FOR_TRAJECTORIES = {"epochs": 100, "alpha": 0.5, "pairs": 1000, "initial": "zero"}


def read_schedule(path: Path, usual: Settings) -> list[Phase]:
    """A table of `epochs`, with `alpha`, `gamma` and `epsilon` where they differ from the usual."""
    separator, header, table, _ = read_table(
        path,
        lambda cells: [] if "epochs" in map(str.casefold, cells) else ["epochs"],
        "the header should be like phase,epochs,alpha,gamma,epsilon",
    )
    rows = list(islice(table, _MOST_PHASES + 1))
    columns = [cell.casefold() for cell in header.cells]
    with located(f"{path}:{header.line}"):
        check_count(len(rows), _MOST_PHASES, "phases")
        for column in filter(None, columns):
            if column not in Phase.model_fields and get_close_matches(column, Phase.model_fields, cutoff=0.7):
                raise unknown("column", column, Phase.model_fields)
            if columns.count(column) > 1:
                raise InputError(f"the column {quoted(column)} is given twice")
        if not rows:
            raise InputError("the schedule has no phases")
    style, phases = NumberStyle((cell for row in rows for cell in row.cells), separator), []
    for line, cells in rows:
        with located(f"{path}:{line}"):
            given = {
                key: style.plain(cell)
                for key, cell in zip(columns, cells, strict=True)
                if cell and key in Phase.model_fields
            }
            if "epochs" not in given:
                raise InputError("the phase has no `epochs`")
            try:
                phases.append(Phase.model_validate(usual.model_dump(include=set(Phase.model_fields)) | given))
            except ValidationError as errors:
                error = errors.errors()[0]
                raise InputError(
                    f"{error['loc'][0]} cannot be {quoted(error['input'])}: {error['msg']}"
                ) from None
            check_count(sum(phase.epochs or 0 for phase in phases), MOST_EPOCHS, "epochs")
    return phases


def read_pairs(path: Path, graph: ArcGraph) -> list[tuple[int, int]]:
    records = read_records(path, Rules(ENDS), [list(ENDS)], "source,target", "pairs")
    pairs: list[tuple[int, int]] = []
    for row, (source, target) in enumerate(zip(*map(records.names, ENDS), strict=True)):
        with located(records.where(row)):
            check_count(row + 1, MOST_PAIRS, "pairs")
            pairs.append((graph.node(source), graph.node(target)))
    return pairs
