"""What studies say of each class of traffic."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from emulator.reports.run.summary_sheet import percent
from emulator.reports.summary_figures import CaseColumn, Compared, Figures, one_packet_of, scaled
from emulator.studies.figures import has_acks, without_acks

Found = TypeVar("Found")
NO_ACKS = ", without TCP's ACKs"
_LOSS = "is the share of that class's packets that did not arrive"
_DELAY = "is the mean of that class's packets that arrived"


def classes_in(holders: Iterable[Figures]) -> list[str]:
    return list(dict.fromkeys(name for one in holders for name in one.get("classes") or ()))


def _own(holder: Figures, name: str) -> Figures:
    return (holder.get("classes") or {}).get(name) or {}


def _heading(holders: Sequence[Figures], name: str) -> tuple[str, str]:
    """With the end of its columns' terms."""
    return (f"{name} data", NO_ACKS) if has_acks(_own(one, name) for one in holders) else (name, "")


def _of_class(name: str, figure: Callable[[Figures], Found]) -> Callable[[Figures], Found]:
    return lambda holder: figure(without_acks(_own(holder, name)))


def compared_columns(runs: Sequence[Figures], name: str) -> list[Compared]:
    heading, aside = _heading(runs, name)
    return [
        Compared(
            f"{heading} loss %",
            _LOSS + aside,
            _of_class(name, scaled("loss", 100)),
            drawn_as="class_loss",
            step=_of_class(name, one_packet_of("sent")),
        ),
        Compared(
            f"{heading} delay ms",
            _DELAY + aside,
            _of_class(name, scaled("delay_ms.mean")),
            drawn_as="class_delay",
            flattered_by=f"classes.{name}.loss",
        ),
    ]


def case_columns(cases: Sequence[Figures], name: str) -> list[CaseColumn]:
    heading, aside = _heading(cases, name)
    return [
        CaseColumn(f"{heading} loss", _LOSS + aside, _of_class(name, lambda own: percent(own["loss"]))),
        CaseColumn(f"{heading} delay ms", _DELAY + aside, _of_class(name, delay_of_case)),
    ]


def delay_of_case(case: Figures) -> str:
    return "-" if (mean := without_acks(case)["delay_ms"]) is None else f"{mean:.2f}"


def by_class(case: Figures) -> str:
    """Each one's loss, as an aside."""
    each = [
        f"{percent(without_acks(one)['loss'])} of {name}"
        for name, one in case["classes"].items()
        if one["loss"] is not None
    ]
    return f" ({', '.join(each)})" if each else ""
