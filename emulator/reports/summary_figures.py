"""How a figure of a summary is declared, so that sheets and pages can go through those that a run has."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from emulator.studies.figures import figure_at

# A summary, one of its flows, or a case of a what-if.
Figures = Mapping[str, Any]


class Compared(NamedTuple):
    """A column of a comparison. `term` ends a sentence on it. With `applies`, some run must pass that test.

    `absent` stands for a figure that a run lacks. `drawn_as` names its picture. The first column with a
    `headline` is the one that the verdict goes by, in place of the loss.
    """

    name: str
    term: str
    find: Callable[[Figures], float | None]
    applies: Callable[[Figures], object] | None = None
    absent: str = "-"
    highest_is_best: bool = False
    drawn_as: str = ""
    headline: str = ""


class CaseColumn(NamedTuple):
    """A column of a what-if. It is shown if it `applies` to any case."""

    name: str
    term: str
    cell: Callable[[Figures], str]
    applies: Callable[[Figures], object] = lambda case: True


class OptionalPart(NamedTuple):
    """What a summary has under `key` if its scenario has such traffic.

    `rows` gives a sheet's labels and cells for that part of each run. `damage` words a case's beside the
    baseline's.
    """

    key: str
    heading: str
    rows: Callable[[Sequence[Figures]], dict[str, list[str]]]
    compared: list[Compared]
    case_columns: list[CaseColumn]
    damage: Callable[[Figures, Figures], str]


def scaled(path: str, factor: float = 1) -> Callable[[Figures], float | None]:
    return lambda run: None if (value := figure_at(run, path)) is None else factor * value
