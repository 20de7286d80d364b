"""The charts of a run, for the page and for the figures."""

from typing import Literal, NamedTuple

from emulator.record.frames import DROP_REASONS


class Chart(NamedTuple):
    """`scale` times the sum of these columns of the record's `series`, `per` packet or second.

    A column that is a level, not a count, has no `per`. A chart of several columns shows each.
    """

    title: str
    unit: str
    columns: list[str]
    per: Literal["delivered", "second"] | None
    scale: float = 1

    @property
    def label(self) -> str:
        title = f"Mean {self.title.lower()}" if self.per == "delivered" else self.title
        return (
            f"{title} per second" if self.unit == "/s" else f"{title} ({self.unit})" if self.unit else title
        )


CHARTS = {
    "delay": Chart("Delay", "ms", ["delay_ms_sum"], "delivered"),
    "hops": Chart("Hops", "", ["hops_sum"], "delivered"),
    "cost": Chart("Cost", "ms", ["cost_ms_sum"], "delivered"),
    "throughput": Chart("Throughput", "Mbit/s", ["delivered_bytes"], "second", 8e-6),
    "drops": Chart("Drops", "/s", list(DROP_REASONS), "second"),
    "optimal": Chart("Optimal routes", "%", ["routes_optimal"], None, 100),
}
