"""Finding a figure in a summary, and ranking failures by theirs."""

from collections.abc import Iterable, Mapping
from typing import Any

# The figures that a comparison may draw, in the order of its page.
PICTURES = (
    *("class_loss", "class_delay", "transfer", "goodput"),
    *("delay", "loss", "recovery", "loss_recovery", "differences"),
)
# What a case keeps of its whole run, if the summary has it.
KEPT = ("digest", "tcp")
# The figures that rank a case, the weightiest first, each with the sign that puts the worst first.
# TCP slows down rather than lose packets, so its damage shows in what it gets done.
_DAMAGE = {
    "tcp.unfinished": -1,
    "tcp.completion_ms.mean": -1,
    "tcp.goodput_bps": 1,
    "loss": -1,
    "pairs_cut": -1,
    "delay_ms": -1,
    "utilisation.max": -1,
}


def figure_at(figures: Mapping[str, Any], path: str) -> Any:
    """By a dotted path. None if it, or the part that would hold it, is not there."""
    found: Any = figures
    for key in path.split("."):
        found = (found or {}).get(key)
    return found


def has_acks(holders: Iterable[Mapping[str, Any] | None]) -> bool:
    return any("without_acks" in (one or ()) for one in holders)


def without_acks(figures: Mapping[str, Any]) -> Mapping[str, Any]:
    """Of a run, a case or a class: those of its data alone."""
    of_data: Mapping[str, Any] = figures.get("without_acks", figures)
    return of_data


def class_damage(case: Mapping[str, Any]) -> list[float]:
    """The loss of each class but the last counts before all else. Rounded, so that chance seldom decides."""
    return [-round(one["loss"] or 0, 2) for one in (case["classes"] or {}).values()][:-1]


def rank(case: Mapping[str, Any]) -> tuple[object, ...]:
    damage = (sign * (figure_at(case, path) or 0) for path, sign in _DAMAGE.items())
    return case["ok"], class_damage(case), *damage
