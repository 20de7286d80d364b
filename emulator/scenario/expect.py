"""The `expect` section: conditions on the summary that decide the exit status."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, NotRequired, TypedDict

from emulator.errors import Caveat, InputError, quoted, unknown
from emulator.network.packet import DROPS, FATES
from emulator.scenario.notes import SHARED_LOSSES
from emulator.scenario.traffic.kinds import OPTIONAL_FIGURES

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "": operator.eq,
}
_CONDITION = re.compile(r"(<=|>=|==|!=|<|>|=|)\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)")
_UTILISATIONS = ("utilisation.max", "peak_utilisation.max")
_SHARES = ("routes_optimal", *_UTILISATIONS)
# A link can be offered more than it holds, but nobody plans for this many times as much.
_ABSURD_UTILISATION = 5
_DISTRIBUTION = ("mean", "p50", "p99", "max")
_FLOW_FIGURES = ("sent", "delivered", *(f"delay_ms.{part}" for part in _DISTRIBUTION))
_CLASS_FIGURES = (*_FLOW_FIGURES, "loss")
_EVENT_FIGURES = ("lost", "recovery_s", "loss_recovery_s", "pairs_cut")
_FIGURES = (
    "loss",
    *_SHARES,
    *("nodes", "links", "sampling", "cpu_s"),
    *("sent", "delivered", "in_flight", "reordered", "hops_total", "stretch"),
    *("recovery_s", "loss_recovery_s"),
    *("pairs_cut", "unrouted_bps", "sla_broken", "pairs_broken", "route_changes"),
    *(f"dropped.{FATES[reason]}" for reason in DROPS),
    *(f"{name}.{part}" for name in ("hops", "cost_ms", "delay_ms") for part in _DISTRIBUTION),
    *("control.messages", "control.bytes"),
)


class ExpectationResult(TypedDict):
    figure: str
    condition: str
    actual: float | None
    ok: bool
    because: NotRequired[str]


class Loophole(NamedTuple):
    """Meeting a limit by carrying less, as `figure` shows. A limit on one of `stated_by` allows that."""

    figure: str
    stated_by: tuple[str, ...]
    because: str


# Traffic that is cut off loads no link, and a transfer that is given up leaves more room for the rest.
_CUT_OFF = Loophole("unrouted_bps", ("loss", "pairs_cut"), "traffic is cut off")
_UNFINISHED = Loophole("tcp.unfinished", ("tcp.unfinished", "tcp.completed"), "transfers are unfinished")
FELL_BEHIND = "the run fell behind the wall clock"
LOOPHOLES = {one.because: one for one in (_CUT_OFF, _UNFINISHED)}


@dataclass(frozen=True)
class Expectation:
    figure: str
    condition: str
    comparison: str
    bound: float
    forbids: Loophole | None = None

    @property
    def limits_utilisation(self) -> bool:
        return self.figure in _UTILISATIONS and self.comparison.startswith("<")

    def check(self, summary: Mapping[str, Any]) -> ExpectationResult:
        """A figure that is null, such as a recovery that the run did not see, meets no condition."""
        actual = _figure_in(summary, self.figure)
        met = actual is not None and _COMPARISONS[self.comparison](actual, self.bound)
        result = ExpectationResult(figure=self.figure, condition=self.condition, actual=actual, ok=met)
        if met and self.forbids and _figure_in(summary, self.forbids.figure):
            return {**result, "ok": False, "because": self.forbids.because}
        return result


def _figure_in(summary: Any, figure: str) -> Any:
    return reduce(
        lambda part, key: part[int(key) if isinstance(part, list) else key], figure.split("."), summary
    )


def as_section(expectations: Iterable[Expectation]) -> dict[str, str | list[str]]:
    """As a scenario's `expect` has them."""
    conditions = defaultdict(list)
    for one in expectations:
        conditions[one.figure].append(one.condition)
    return {figure: some if len(some) > 1 else some[0] for figure, some in conditions.items()}


def missed(results: Iterable[ExpectationResult]) -> list[str]:
    """In a few words each."""
    return [
        f"{one['figure']} {one['condition']}" + (f" ({one['because']})" if "because" in one else "")
        for one in results
        if not one["ok"]
    ]


def hidden_peaks(expectations: list[Expectation], summary: Mapping[str, Any]) -> Iterator[Caveat]:
    """A mean over the run can meet a limit that its busiest stretch misses."""
    if any(one.figure == "peak_utilisation.max" for one in expectations):
        return
    for one in expectations:
        if one.limits_utilisation and one.check(summary)["ok"]:
            peak = summary["peak_utilisation"]["max"]
            if peak is not None and not _COMPARISONS[one.comparison](peak, one.bound):
                yield Caveat(
                    f"`utilisation.max {one.condition}` is met by the mean over the run, "
                    "but not at its peak; `peak_utilisation.max` limits that"
                )


def unseen_surges(expectations: list[Expectation], summary: Mapping[str, Any]) -> Iterator[Caveat]:
    """A sampled queue takes in some objects more than its buffer holds."""
    is_overloaded = (summary["peak_utilisation"]["max"] or 0) > 1
    may_be_hidden = is_overloaded and summary["sampling"] > 1 and not summary["dropped"]["queue_full"]
    if may_be_hidden and _limits_drops(expectations):
        yield Caveat(
            "a link was offered more than it holds for a moment, and sampling can hide a loss that is so "
            "short; a smaller `sampling` shows it"
        )


def shared_losses(expectations: list[Expectation]) -> Caveat:
    """Rates cannot tell whose packets find a shared queue full."""
    gates = [
        f"`{one.figure}`"
        for one in expectations
        if one.figure.startswith(("flows.", "classes.")) and one.figure.endswith((".loss", ".delivered"))
    ]
    verdicts = f", and with it the verdict on {', '.join(gates)};" if gates else ";"
    return Caveat(SHARED_LOSSES.replace(";", verdicts))


def unjudged_nodes(expectations: list[Expectation], overloaded: Iterable[str]) -> Iterator[Caveat]:
    """Utilisation is that of links, so a node that drops packets can meet any limit on it."""
    if not _limits_drops(expectations) and any(one.limits_utilisation for one in expectations):
        for node in overloaded:
            yield Caveat(
                f"node {node} is offered more than its `service_rate` can take, and drops packets; "
                "a limit on utilisation is for links alone, so add one on `loss`"
            )


def _limits_drops(expectations: list[Expectation]) -> bool:
    return any(_is_loss(one.figure) or one.figure == "dropped.queue_full" for one in expectations)


def with_loopholes_closed(expectations: list[Expectation]) -> list[Expectation]:
    """Unless the scenario says how much may be lost, cut off or left unfinished."""
    stated = {one.figure for one in expectations}
    return [
        replace(
            one, forbids=hole if (hole := _loophole_of(one)) and stated.isdisjoint(hole.stated_by) else None
        )
        for one in expectations
    ]


def _loophole_of(gate: Expectation) -> Loophole | None:
    flow, is_a_time, _ = gate.figure.partition("tcp.completion_")
    if is_a_time and gate.comparison.startswith("<"):
        figure, stated_by, because = _UNFINISHED
        return Loophole(flow + figure, (*stated_by, *(flow + one for one in stated_by)), because)
    return _CUT_OFF if gate.limits_utilisation else None


def figures(events: int, flows: list[tuple[str, ...]], classes: list[str]) -> set[str]:
    """The numbers in every summary with this many events. `flows` has those that each one's kind adds."""
    return {
        *_FIGURES,
        *(f"events.{index}.{part}" for index in range(events) for part in _EVENT_FIGURES),
        *(f"flows.{index}.{part}" for index, own in enumerate(flows) for part in (*_FLOW_FIGURES, *own)),
        *(f"classes.{name}.{part}" for name in classes for part in _CLASS_FIGURES),
    }


def is_share(figure: str) -> bool:
    return figure in _SHARES or _is_loss(figure)


def subject_of(figure: str) -> str:
    """Such as `delay_ms`, whether of all traffic or of a class."""
    return figure.split(".")[2 if figure.startswith("classes.") else 0]


def _is_loss(figure: str) -> bool:
    return subject_of(figure) == "loss"


def expectation(figure: str, condition: object, valid: set[str]) -> Expectation:
    spelling = figure.casefold().replace("utilization", "utilisation")
    if spelling.startswith("classes."):
        of_classes = {one.casefold(): one for one in valid if one.startswith("classes.")}
        if not of_classes:
            raise InputError("the scenario has no `classes`, so there is no such figure")
        spelling = of_classes.get(figure.casefold(), spelling)
    if spelling in OPTIONAL_FIGURES and spelling not in valid:
        raise InputError(f"{OPTIONAL_FIGURES[spelling]}, so there is no such figure")
    if spelling not in valid:
        raise unknown("figure", figure, sorted(valid))
    figure, text = spelling, str(condition).strip()
    match = _CONDITION.fullmatch(text.replace("≤", "<=").replace("≥", ">="))
    if match is None:
        raise InputError(f'expected a condition such as "<= 0.01", with no unit, not {quoted(condition)}')
    if match[3] and not is_share(figure):
        raise InputError(f"{figure} is not a share, so it cannot be compared with a percentage")
    bound = float(match[2]) / (100 if match[3] else 1)
    is_too_large = bound >= _ABSURD_UTILISATION if figure in _UTILISATIONS else bound > 1
    if is_share(figure) and is_too_large and not match[3]:
        raise InputError(
            f"{figure} is a share, in which 1 is 100%, so {match[2]} would be {bound:,.0%}; "
            f"write {match[2]}% for a percentage"
        )
    return Expectation(figure, text if match[1] else f"== {text}", match[1], bound)
