"""What reports say of TCP."""

from collections.abc import Sequence

from emulator.network.units import bit_rate_text
from emulator.reports.summary_figures import CaseColumn, Compared, Figures, OptionalPart, scaled
from emulator.studies.figures import figure_at


def _rows(outcomes: Sequence[Figures]) -> dict[str, list[str]]:
    has_sizes = any(one["completed"] or one["unfinished"] for one in outcomes)
    are_many = any(one["transfers"] > 1 and one.get("transfer_goodput_bps") for one in outcomes)
    return {
        "transfers": list(map(_count, outcomes)),
        **({"completion, ms": list(map(_completion, outcomes))} if has_sizes else {}),
        "goodput": [bit_rate_text(one["goodput_bps"]) for one in outcomes],
        **({"goodput of each": list(map(_own_goodput, outcomes))} if has_sizes and are_many else {}),
        "retransmitted": [f"{one['retransmitted']:,}" for one in outcomes],
    }


def _count(tcp: Figures) -> str:
    counts = {
        "completed": tcp["completed"],
        "unfinished": tcp["unfinished"],
        "long": tcp["transfers"] - tcp["completed"] - tcp["unfinished"],
    }
    uncounted = "begun in the warm-up, so not counted or timed" if tcp["goodput_bps"] else "none"
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or uncounted


def _completion(tcp: Figures) -> str:
    # A stored summary may lack the bounds.
    times = tcp.get("completion_at_least_ms", tcp["completion_ms"])
    each = ", ".join(
        f"{name} {'unknown' if times[name] is None else f'{times[name]:,.1f}'}"
        for name in ("mean", "p50", "p99")
    )
    return f"at least: {each}" if tcp["unfinished"] and times["mean"] else each


def _own_goodput(tcp: Figures) -> str:
    return "-" if (mean := tcp["transfer_goodput_bps"]) is None else f"mean {bit_rate_text(mean)}"


def _has_sizes(run: Figures) -> object:
    return figure_at(run, "tcp.completed") or figure_at(run, "tcp.unfinished")


def _unfinished(run: Figures) -> int:
    return figure_at(run, "tcp.unfinished") or 0


def _mean_time(case: Figures) -> str:
    mean, unfinished = case["tcp"]["completion_ms"]["mean"], case["tcp"]["unfinished"]
    return f"{unfinished:,} unfinished" if unfinished else "-" if mean is None else f"{mean:,.1f}"


def _damage(tcp: Figures, usual: Figures) -> str:
    return (
        f"It leaves a goodput of {bit_rate_text(tcp['goodput_bps'])}, against "
        f"{bit_rate_text(usual['goodput_bps'])} with nothing failed. "
        f"Transfers left unfinished: {tcp['unfinished']:,}."
    )


# TCP causes loss on purpose, so that says little of a router, and these make the headline.
_COMPARED = [
    Compared(
        "Transfer ms",
        "is the mean time from a transfer's SYN to its last byte. An unfinished one counts until its time "
        "ran out, and the figure is then marked ≥",
        scaled("tcp.completion_at_least_ms.mean"),
        _has_sizes,
        unended=_unfinished,
        drawn_as="transfer",
        headline="mean transfer time",
    ),
    Compared(
        "Transfer p99 ms",
        "is the time that 99% of transfers stay within",
        scaled("tcp.completion_at_least_ms.p99"),
        _has_sizes,
        unended=_unfinished,
    ),
    Compared(
        "Transfer Mbit/s",
        "is the mean goodput of a transfer, over its own life. Here the highest is the best",
        scaled("tcp.transfer_goodput_bps", 1e-6),
        _has_sizes,
        highest_is_best=True,
        unended=_unfinished,
    ),
    Compared(
        "Unfinished",
        "counts the transfers that did not end",
        scaled("tcp.unfinished"),
        _unfinished,
        step=lambda run: 1,
    ),
    Compared(
        "Goodput Mbit/s",
        "is the payload that all transfers together delivered in order. Here the highest is the best",
        scaled("tcp.goodput_bps", 1e-6),
        lambda run: "tcp" in run,
        highest_is_best=True,
        drawn_as="goodput",
        headline="goodput",
    ),
]
_CASE_COLUMNS = [
    CaseColumn("Transfer ms", "is the mean time of the transfers that ended after the failure", _mean_time),
    CaseColumn(
        "Goodput",
        "is the payload that TCP delivered in order, from the failure on",
        lambda case: bit_rate_text(case["tcp"]["goodput_bps"]),
    ),
]
TRANSFERS = OptionalPart("tcp", "TCP", _rows, _COMPARED, _CASE_COLUMNS, _damage)
