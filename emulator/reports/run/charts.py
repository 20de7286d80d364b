"""The charts of a run, for the page and for the figures."""

from typing import Literal, NamedTuple

from emulator.record.frames import DROP_REASONS
from emulator.record.outline import Outline


class Chart(NamedTuple):
    """`scale` times the sum of these columns of the record's `series`, `per` packet or second.

    A column that is a level, not a count, has no `per`. A chart of several columns shows each. One that is
    `by_class` has the columns of `classes`, and a curve for each class.
    """

    title: str
    meaning: str
    unit: str
    columns: list[str]
    per: Literal["delivered", "ended", "second"] | None
    scale: float = 1
    by_class: bool = False
    aside: str = ""

    @property
    def label(self) -> str:
        title = f"Mean {self.title.lower()}" if self.per == "delivered" else self.title
        return f"{title} {self.aside}".strip() + {"": "", "/s": " per second"}.get(
            self.unit, f" ({self.unit})"
        )


_CHARTS = {
    "delay": Chart("Delay", "The mean time that packets took to arrive", "ms", ["delay_ms_sum"], "delivered"),
    "hops": Chart("Hops", "The mean number of links that packets crossed", "", ["hops_sum"], "delivered"),
    "cost": Chart(
        "Cost", "The mean delay, leaving out the time spent in queues", "ms", ["cost_ms_sum"], "delivered"
    ),
    "throughput": Chart("Throughput", "What arrived", "Mbit/s", ["delivered_bytes"], "second", 8e-6),
    "drops": Chart("Drops", "Packets lost in a second, by their cause", "/s", list(DROP_REASONS), "second"),
    "optimal": Chart(
        "Optimal routes",
        "The share of pairs whose preferred route is the best one on an idle network",
        "%",
        ["routes_optimal"],
        None,
        100,
    ),
}
_BY_CLASS = {
    "delay": _CHARTS["delay"]._replace(by_class=True),
    "loss": Chart("Loss", "The share of packets that did not arrive", "%", ["dropped"], "ended", 100, True),
}


def charts_of(outline: Outline) -> dict[str, Chart]:
    """Those by class come first."""
    charts = _BY_CLASS | _CHARTS | _BY_CLASS if outline.classes else _CHARTS
    if outline.has_tcp:
        return charts | {"delay": charts["delay"]._replace(aside="with ACKs")}
    return charts
