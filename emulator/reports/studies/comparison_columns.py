"""The figures by which routers are compared."""

from emulator.reports.run.summary_sheet import PARTS
from emulator.reports.studies.classes import NO_ACKS, classes_in, compared_columns
from emulator.reports.summary_figures import (
    NOT_BY_THE_END,
    Compared,
    Figures,
    one_packet_of,
    percentile_step,
    scaled,
)
from emulator.studies.compare import Comparison, Group
from emulator.studies.figures import has_acks, without_acks
from emulator.studies.intervals import Interval, interval


def _reordered(run: Figures) -> float | None:
    count, delivered = run["reordered"], run["delivered"]
    return 100 * count / delivered if delivered and count is not None else None


def _control_rate(run: Figures) -> float | None:
    size = run["control"]["bytes"]
    return None if size is None else size / 1e3 / (run["duration_s"] - run["warmup_s"])


def _names_no_routes(run: Figures) -> bool:
    """Its packets arrive by `forward` alone, so it has no routes to recover."""
    return run["routes_optimal"] == 0 and run["loss_recovery_s"] is not None


def _recovery(name: str, term: str, key: str) -> Compared:
    def is_unended(run: Figures) -> bool:
        return run[f"{key}_s"] is None and not _names_no_routes(run)

    return Compared(
        name,
        term,
        scaled(f"{key}_s", 1e3),
        lambda run: run["events"],
        absent=NOT_BY_THE_END,
        drawn_as=key,
        step=lambda run: 1,
        unended=is_unended,
        if_absent=lambda run: (
            1e3 * (run["duration_s"] - run["events"][0]["at_s"]) if is_unended(run) else None
        ),
    )


LOSS = Compared(
    "Loss %",
    "is the share of packets that did not arrive",
    scaled("loss", 100),
    drawn_as="loss",
    headline="loss",
    step=one_packet_of("sent"),
)
_DELAYS = [
    Compared(
        "Delay ms",
        "is the mean time that the delivered packets took",
        scaled("delay_ms.mean"),
        drawn_as="delay",
        flattered_by="loss",
    ),
    Compared(
        "p99 ms",
        "is the delay that 99% of them stay within",
        scaled("delay_ms.p99"),
        step=percentile_step("delay_ms.p99"),
        flattered_by="loss",
    ),
]
_COLUMNS = [
    *(column for part in PARTS for column in part.compared),
    LOSS,
    *_DELAYS,
    Compared(
        "Busiest link %",
        "is the traffic offered to that link over its bandwidth; past 100 it drops packets",
        scaled("utilisation.max", 100),
        lambda run: run["utilisation"]["max"] is not None,
        flattered_by="loss",
    ),
    Compared(
        "Stretch",
        "is the cost of the path taken over that of the best path; 1 is ideal",
        scaled("stretch"),
        flattered_by="loss",
    ),
    Compared(
        "Reordered %",
        "is the share of packets that were overtaken within their conversation",
        _reordered,
        step=one_packet_of("delivered"),
        flattered_by="loss",
    ),
    _recovery(
        "Recovery ms", "is the longest time from a fault until every route that can work does", "recovery"
    ),
    _recovery(
        "Loss recovery ms",
        "is the longest time from a fault until the loss is back to what it was",
        "loss_recovery",
    )._replace(flattered_by="loss"),
    Compared("Control kB/s", "is what the routers send each other", _control_rate),
]


def columns_of(comparison: Comparison) -> list[Compared]:
    runs = comparison.runs
    of_classes = [column for name in classes_in(runs) for column in compared_columns(runs, name)]
    return of_classes + [
        _of_data(column) if column in _DELAYS and has_acks(runs) else column
        for column in _COLUMNS
        if not column.applies or any(map(column.applies, runs))
    ]


def _of_data(column: Compared) -> Compared:
    return column._replace(
        name=f"Data {column.name.lower()}",
        term=column.term + NO_ACKS,
        find=lambda run: column.find(without_acks(run)),
    )


def mean_of(group: Group, column: Compared) -> Interval | None:
    return interval([column.find(run) for run in group.runs])


def cell(group: Group, column: Compared, has_margin: bool = True) -> str:
    """The mean with its 95% interval, or why there is none."""
    if not group.runs:
        return "failed"
    unended = sum(bool(column.unended(run)) for run in group.runs)
    if found := mean_of(group, column):
        is_a_floor = unended and not column.highest_is_best
        return "≥ " * is_a_floor + str(found if has_margin else found._replace(margin=None))
    if not unended:
        return "-"
    return column.absent + f" in {unended} of {len(group.runs)}" * (unended < len(group.runs))
