"""How a run of very many packets is made small enough to play: by sampling, and by skipping quiet time."""

from dataclasses import replace
from itertools import accumulate

from emulator.network.limits import MAX_RATE
from emulator.network.units import SECOND
from emulator.scenario.demand import Demand
from emulator.scenario.events import ScaleTraffic
from emulator.scenario.schema import Scenario

MOST_UNSAMPLED_RATE = 500_000
OBJECTS_A_SECOND = 100_000
# A small entry beside a large one, such as a probe, is sampled less, so that it still has figures of its own.
LEAST_OBJECTS_A_SECOND = 100
_TELLING_SHARE_OF_BURSTS = 0.1
_LONG_RUN, _MANY_OBJECTS = 600 * SECOND, 3_000_000


def greatest_scale(scenario: Scenario) -> float:
    return max([1, *(event.scale_traffic for event in scenario.events if isinstance(event, ScaleTraffic))])


def chosen_sampling(scenario: Scenario, demands: list[Demand]) -> int:
    if scenario.sampling:
        return scenario.sampling
    demands = [demand for demand in demands if not demand.traffic.tcp]
    rate = _peak_rate(demands, scenario)
    # Sampling smooths bursts away, so traffic that is much shaped by them is played in full while it can be.
    bursts = _peak_rate([demand for demand in demands if has_bursts(demand)], scenario)
    if rate <= MOST_UNSAMPLED_RATE or (rate <= MAX_RATE and bursts >= _TELLING_SHARE_OF_BURSTS * rate):
        return 1
    return round(float(f"{rate / OBJECTS_A_SECOND:.2g}"))


def has_bursts(demand: Demand) -> bool:
    return demand.is_trace or demand.traffic.arrivals == "bursty"


def weighted(demand: Demand, sampling: int) -> Demand:
    most = 1 if demand.is_trace or demand.traffic.tcp else int(demand.traffic.rate / LEAST_OBJECTS_A_SECOND)
    return replace(demand, weight=max(min(sampling, most), 1))


def skips_quiet_time(scenario: Scenario, demands: list[Demand], sampling: int) -> bool:
    """A trace leaves no time quiet, and nor do TCP and links that move."""
    if any(demand.is_trace or demand.traffic.tcp for demand in demands):
        return False
    if scenario.topology.constellation or scenario.topology.schedule:
        return False
    if scenario.skip_quiet is not None:
        return scenario.skip_quiet
    is_dated = scenario.calendar is not None and scenario.calendar.pace == 1
    is_long = scenario.duration > _LONG_RUN or sum(map(object_count, demands)) > _MANY_OBJECTS
    return is_long and (is_dated or sampling > 1)


def object_count(demand: Demand) -> float:
    return demand.traffic.rate / demand.weight * (demand.stop - demand.traffic.start) / SECOND


def sustained_share(demand: Demand, scenario: Scenario) -> float:
    """Of its rate. An entry that sends for less than a second counts by what it sends in that second."""
    return min((demand.stop - demand.traffic.start) / min(scenario.duration, SECOND), 1)


def _peak_rate(demands: list[Demand], scenario: Scenario) -> float:
    steps = []
    for demand in demands:
        rate = demand.peak_rate * sustained_share(demand, scenario)
        steps += [(demand.traffic.start, rate), (demand.stop, -rate)]
    return max(accumulate(change for _, change in sorted(steps)), default=0.0) * greatest_scale(scenario)
