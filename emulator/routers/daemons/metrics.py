"""A network's metrics, as the whole numbers that a protocol takes."""

from collections.abc import Iterator
from math import isclose

from emulator.errors import Caveat, InputError
from emulator.routers.processes import Blueprint

_EXACT_UNITS = (1, 0.5, 0.1, 0.05, 0.01, 0.001)
_UNITS = [step * 10.0**power for power in range(-6, 12) for step in (1, 2, 5)]
_NOTICEABLE_ERROR = 0.01


class MetricScale:
    """Stated metrics are kept, if they are whole. Costs in ms are counted in as small a `unit` as fits."""

    def __init__(self, blueprint: Blueprint, greatest: int) -> None:
        ways = [link.facing(forward) for link in blueprint.links for forward in (True, False)]
        self.greatest = greatest
        self._values = [*(way.metric_or_cost for way in ways), *blueprint.metrics]
        self._are_stated = all(way.metric is not None for way in ways)
        most = max(self._values, default=1)
        if self._are_stated and most > greatest:
            raise InputError(
                f"a link has the metric {most:,.0f}, but the protocol's greatest is {greatest:,}; lower it"
                + ", or use frr-isis" * (greatest < 2**16)
            )
        exact = (unit for unit in _EXACT_UNITS if most / unit <= greatest and self._are_whole(unit))
        # A drained link has the greatest metric, which must be more than any way round it.
        by_link = sorted([*map(max, zip(self._values[: len(ways) : 2], self._values[1::2], strict=False))])
        longest = sum([*by_link[::-1][: len(blueprint.topology.nodes) - 1], *blueprint.metrics])
        fitting = next(unit for unit in _UNITS if longest / unit < greatest)
        self.unit = next(exact, fitting) if self._are_stated else fitting

    def whole(self, metric: float) -> int:
        return min(max(round(metric / self.unit), 1), self.greatest)

    def distorts(self, metric: float) -> bool:
        return abs(self.whole(metric) * self.unit / metric - 1) > _NOTICEABLE_ERROR

    def notes(self) -> Iterator[str]:
        if not self._are_stated:
            yield f"a link with no metric is given its cost, in units of {self.unit * 1_000:g} µs"
        elif self.unit != 1:
            yield f"metrics must be whole numbers, so each is multiplied by {1 / self.unit:g}"
        if any(map(self.distorts, self._values)):
            yield Caveat("rounding changes some metrics by over 1%, which may change routes; give whole ones")

    def _are_whole(self, unit: float) -> bool:
        return all(isclose(value / unit, round(value / unit)) for value in self._values)
