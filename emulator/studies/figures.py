"""Finding a figure in a summary, and ranking failures by theirs."""

from collections.abc import Mapping
from typing import Any

# The figures that a comparison may draw, in the order of its page.
PICTURES = ("transfer", "goodput", "delay", "loss", "recovery")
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


def rank(case: Mapping[str, Any]) -> tuple[float, ...]:
    return case["ok"], *(sign * (figure_at(case, path) or 0) for path, sign in _DAMAGE.items())
