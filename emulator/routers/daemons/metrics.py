"""A network's metrics, as the whole numbers that a protocol takes."""

from collections.abc import Iterator
from math import isclose

from emulator.errors import Caveat, InputError
from emulator.network.topology import LAN_EXIT
from emulator.routers.processes import Blueprint

_EXACT_UNITS = (1, 0.5, 0.1, 0.05, 0.01, 0.001)
_UNITS = [step * 10.0**power for power in range(-6, 12) for step in (1, 2, 5)]
_NOTICEABLE_ERROR = 0.01


class MetricScale:
    """Stated metrics are kept, if they are whole. Costs in ms are counted in as small a `unit` as fits."""

    def __init__(self, blueprint: Blueprint, greatest: int) -> None:
        pairs = [(link, link.facing(False)) for link in blueprint.links]
        self.greatest = greatest
        self._are_stated = all(way.metric is not None for pair in pairs for way in pair)
        self._values = [*(way.metric_or_cost for pair in pairs for way in pair), *blueprint.metrics]
        if self._are_stated:
            self.unit = self._unit_of_stated()
        else:
            # A drained link has the greatest metric, which must be more than any way round it.
            costs = sorted((max(way.metric_or_cost for way in pair) for pair in pairs), reverse=True)
            longest = sum([*costs[: len(blueprint.topology.nodes) - 1], *blueprint.metrics])
            self.unit = next(unit for unit in _UNITS if longest / unit < greatest)

    def whole(self, metric: float) -> int:
        return min(max(round(metric / self.unit), 1), self.greatest)

    def distorts(self, metric: float) -> bool:
        is_off = abs(self.whole(metric) * self.unit / metric - 1) > _NOTICEABLE_ERROR
        return is_off and not self._is_last_resort(metric)

    def notes(self) -> Iterator[str]:
        if not self._are_stated:
            yield f"a link with no metric is given its cost, in units of {self.unit * 1_000:g} µs"
        elif self.unit != 1:
            yield f"metrics must be whole numbers, so each is multiplied by {1 / self.unit:g}"
        if any(map(self.distorts, self._values)):
            yield Caveat("rounding changes some metrics by over 1%, which may change routes; give whole ones")

    def _unit_of_stated(self) -> float:
        if (most := max(self._values, default=1)) > self.greatest:
            raise InputError(
                f"a link has the metric {most:,.0f}, but the protocol's greatest is {self.greatest:,}; "
                f"lower it{', or use frr-isis' * (self.greatest < 2**16)}"
            )
        usual = [value for value in self._values if not self._is_last_resort(value)]
        fitting = [unit for unit in _EXACT_UNITS if max(usual, default=1) / unit <= self.greatest]
        exact = (unit for unit in fitting if all(isclose(one / unit, round(one / unit)) for one in usual))
        return next(exact, fitting[-1])

    def _is_last_resort(self, metric: float) -> bool:
        """Such a metric stays the greatest, whatever the unit."""
        return self._are_stated and self.greatest - LAN_EXIT <= metric <= self.greatest
