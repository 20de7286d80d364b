"""How a run of very many packets is made small enough to play: by sampling, and by skipping quiet time."""

from collections.abc import Iterator
from itertools import accumulate

from emulator.errors import Caveat
from emulator.network.limits import MAX_PAIRS_BY_RATE
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.routers.interface import Router
from emulator.scenario.faults.events import ScaleTraffic
from emulator.scenario.schema import Scenario
from emulator.scenario.traffic.demand import Demand

# A run is played in full if it has no more packets than this for each of its seconds, within these limits.
_PACKETS_A_SECOND, ALWAYS_PLAYED, _MOST_PLAYED = 2_000_000, 8_000_000, 400_000_000
# So many a second are played in full by a run that must keep up with the wall clock.
_IN_REAL_TIME = 100_000
# A run folder that does not state its `sampling` was played with limits this many times lower.
_UNSTATED_LIMITS = 4
# Before what slow links and small demands add. A shorter run has as many as one of a second.
_OBJECTS_A_SECOND = 40_000
_LEAST_SPARE_OBJECTS = 25_000
# Shares of the spare objects: for all the pairs that the summary lists, for each of them, and for all others.
_LISTED_SHARE, _LISTED_EACH, _UNLISTED_SHARE = 3.0, 1 / 400, 0.5
_ENOUGH_A_SECOND, _ENOUGH_SHARE = 1_000, 1 / 40
_OBJECTS_A_LISTED_PAIR = 48
_LONG_RUN, _MANY_OBJECTS = 600 * SECOND, 1_200_000
_TOO_MANY_TO_WAIT_FOR = 1_000_000_000


def greatest_scale(scenario: Scenario) -> float:
    return max([1, *(event.scale_traffic for event in scenario.events if isinstance(event, ScaleTraffic))])


def chosen_sampling(scenario: Scenario, demands: list[Demand], keeps_real_time: bool = False) -> int:
    if scenario.sampling:
        return scenario.sampling
    smooth, seconds = [demand for demand in demands if demand.is_smooth], scenario.duration / SECOND
    packets = greatest_scale(scenario) * sum(demand.packet_count for demand in smooth)
    most = min(max(_PACKETS_A_SECOND * seconds, ALWAYS_PLAYED), _MOST_PLAYED)
    if scenario.model_fields_set & {"version", "max_hops", "sampling"} == {"version", "max_hops"}:
        most /= _UNSTATED_LIMITS
    fits = _peak_rate(smooth, scenario) <= _IN_REAL_TIME if keeps_real_time else packets <= most
    if fits or scenario.max_packets:
        return 1
    for_pairs = _OBJECTS_A_LISTED_PAIR * _listed_pairs(scenario, smooth) / _LISTED_SHARE
    measured = (scenario.duration - scenario.warmup) / SECOND
    objects = max(_OBJECTS_A_SECOND / (1 if keeps_real_time else min(seconds, 1)), for_pairs / measured)
    return max(round(float(f"{_peak_rate(smooth, scenario) / objects:.2g}")), 1)


def spare_objects(objects: float) -> float:
    """How many a second may be added to these, for the sake of slow links."""
    return max(objects, _LEAST_SPARE_OBJECTS)


def least_object_rate(objects: float, pairs: int, is_listed: bool) -> float:
    """For each of so many pairs, however little it sends, in a run that would have `objects` a second."""
    each = spare_objects(objects) / max(pairs, 1)
    if is_listed:
        each = max(each, min(_LISTED_SHARE * each, _LISTED_EACH * spare_objects(objects)))
    enough = max(_ENOUGH_A_SECOND, _ENOUGH_SHARE * objects)
    return min(each if is_listed else _UNLISTED_SHARE * each, enough)


def sampling_caveats(
    scenario: Scenario, demands: list[Demand], sampling: int, router: type[Router]
) -> Iterator[Caveat]:
    smooth = [demand for demand in demands if demand.is_smooth]
    if sampling == 1 or not smooth:
        return
    if router.learns_from_packets:
        yield Caveat(
            "this router learns from each packet, and so learns more slowly when they are sampled; "
            "`sampling: 1` plays them all"
        )
    listed, objects = _listed_pairs(scenario, smooth), _peak_rate(smooth, scenario) / sampling
    each = least_object_rate(objects, listed, is_listed=True) * (scenario.duration - scenario.warmup) / SECOND
    if listed and each < _OBJECTS_A_LISTED_PAIR / 2:
        yield Caveat(
            f"a small pair has only about {each:.2g} packet objects, so its own figures are rough; "
            "a lower `sampling` gives it more"
        )


def skips_quiet_time(scenario: Scenario, topology: Topology, demands: list[Demand], sampling: int) -> bool:
    if scenario.skip_quiet is not None:
        return scenario.skip_quiet
    is_dated = scenario.calendar is not None and scenario.calendar.pace == 1
    packets = sum(demand.packet_count for demand in demands)
    is_long = scenario.duration > _LONG_RUN or packets / sampling > _MANY_OBJECTS
    is_too_many = packets > _TOO_MANY_TO_WAIT_FOR and not scenario.sampling
    is_worthwhile = is_long and (is_dated or sampling > 1 or is_too_many)
    return is_worthwhile and not never_quiet(scenario, topology, demands)


def never_quiet(scenario: Scenario, topology: Topology, demands: list[Demand]) -> str | None:
    """What the run has that rates cannot describe."""
    has_many_pairs = sum(demand.pair_count for demand in demands) > MAX_PAIRS_BY_RATE
    reasons = [
        *sorted(demand.unevenness for demand in demands),
        topology.schedule.unevenness,
        "`max_packets`" if scenario.max_packets else "",
        f"over {MAX_PAIRS_BY_RATE:,} pairs" if has_many_pairs else "",
    ]
    return next(filter(None, reasons), None)


def sustained_share(demand: Demand, scenario: Scenario) -> float:
    """Of its rate. An entry that sends for less than a second counts by what it sends in that second."""
    return min((demand.stop - demand.traffic.start) / min(scenario.duration, SECOND), 1)


def _listed_pairs(scenario: Scenario, demands: list[Demand]) -> int:
    return sum(demand.pair_count for demand in demands if demand.has_own_figures(scenario))


def _peak_rate(demands: list[Demand], scenario: Scenario) -> float:
    steps = []
    for demand in demands:
        rate = demand.peak_rate * sustained_share(demand, scenario)
        steps += [(demand.traffic.start, rate), (demand.stop, -rate)]
    return max(accumulate(change for _, change in sorted(steps)), default=0.0) * greatest_scale(scenario)
