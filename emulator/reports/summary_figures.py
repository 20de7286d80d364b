"""How a figure of a summary is declared, so that sheets and pages can go through those that a run has."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from emulator.studies.figures import figure_at

# A summary, one of its flows, or a case of a what-if.
Figures = Mapping[str, Any]
# In place of a time of recovery. A longer run might have seen one.
NOT_BY_THE_END = "not by the end"


class Compared(NamedTuple):
    """A column of a comparison. `term` ends a sentence on it. With `applies`, some run must pass that test.

    `absent` stands for a figure that a run lacks. `drawn_as` names its picture. The first column with a
    `headline` is the one that the verdict goes by. `step` is the least by which a run's figure can change.
    `unended` counts what the run did not see the end of. If that leaves it with no figure, it is compared by
    `if_absent`, which no figure can be worse than. `flattered_by` is the path of a loss that can only
    make the figure look better.
    """

    name: str
    term: str
    find: Callable[[Figures], float | None]
    applies: Callable[[Figures], object] | None = None
    absent: str = "-"
    highest_is_best: bool = False
    drawn_as: str = ""
    headline: str = ""
    step: Callable[[Figures], float] = lambda run: 0
    unended: Callable[[Figures], int] = lambda run: 0
    if_absent: Callable[[Figures], float | None] = lambda run: None
    flattered_by: str = ""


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


def one_packet_of(path: str) -> Callable[[Figures], float]:
    """As a percentage of that count."""
    return lambda run: 100 / (figure_at(run, path) or 1)


def percentile_step(path: str) -> Callable[[Figures], float]:
    return lambda run: 0.001 * (figure_at(run, path) or 0)
