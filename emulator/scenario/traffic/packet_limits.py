"""Limits on packets. They apply when a plan is run, so one that is only inspected may be of any speed."""

import math
from collections import defaultdict

from emulator.errors import InputError, located
from emulator.network.limits import MAX_OBJECTS, MAX_PACKETS, MAX_PAIRS_BY_RATE, MAX_RATE, check_count
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.disciplines import PLAIN, never_sampled, rate_rule
from emulator.scenario.traffic.in_step import check_in_step
from emulator.scenario.traffic.pairs import Packets
from emulator.scenario.traffic.sampling import ALWAYS_PLAYED, greatest_scale, never_quiet, sustained_share

_SMALLER = "scale the rates and bandwidths down, {}, or give each such link `discipline: fifo`"
_SHORTER = _SMALLER.format("shorten the run")


def check_packet_limits(plan: Plan) -> None:
    obstacle = never_sampled(plan.topology, plan.demands, plan.incidents, plan.classes)
    _check_shortcuts(plan, obstacle)
    unsampled = f"{obstacle}, so the run cannot be sampled; {_playable(plan)}" if obstacle else ""
    scale, objects, packets = greatest_scale(plan.scenario), 0.0, 0.0
    totals: defaultdict[tuple[str, int], float] = defaultdict(float)
    for demand in plan.demands:
        with located(demand.where):
            weight = plan.sampling if demand.is_smooth else 1
            rate = demand.traffic.rate / weight * sustained_share(demand, plan.scenario)
            is_drawn = not isinstance(demand.pairs, Packets)
            if rate > MAX_RATE and is_drawn and demand.packet_count / weight > ALWAYS_PLAYED:
                cause = f"{rate:,.0f} packet objects a second is past the limit of {MAX_RATE:,}"
                raise InputError(f"{cause}; {unsampled or _advice(demand)}")
            for what, amount, limit, at in demand.quotas(scale):
                totals[what, at] += amount
                check_count(totals[what, at], limit, what)
            objects += demand.most_packets(plan.topology, scale) / weight
            packets += scale * demand.packet_count
            check_count(packets, MAX_PACKETS, "packets")
            if not plan.skips_quiet:
                check_count(objects, MAX_OBJECTS, "packets to play", unsampled)


def check_programs_can_queue(plan: Plan) -> None:
    for link in plan.topology.links if plan.sampling > 1 else ():
        if rate_rule(link, plan.classes) != PLAIN:
            cause = f"{link.discipline.name} on {link.id} cannot queue real programs' packets"
            raise InputError(f"{cause} beside sampled traffic; set it to 1, or {_SHORTER}", "sampling")


def _playable(plan: Plan) -> str:
    """With a length in which every packet can be played, even at the peak rates."""
    rates = [max(one.peak_rate, one.traffic.rate) for one in plan.demands if one.has_rate and one.sends]
    seconds = MAX_OBJECTS / greatest_scale(plan.scenario) / max(sum(rates), 1)
    seconds = min([seconds, *(ALWAYS_PLAYED / rate for rate in rates if rate > MAX_RATE)])
    step = 10 ** (math.floor(math.log10(seconds)) - 1)
    return _SMALLER.format(f"shorten the run to {(math.ceil(seconds / step) - 1) * step:g} s")


def _advice(demand: Demand) -> str:
    if demand.is_smooth:
        return "a greater `sampling` makes each stand for more packets"
    return f"{demand.unevenness} is never sampled"


def _check_shortcuts(plan: Plan, obstacle: str | None) -> None:
    scenario, sending = plan.scenario, [demand for demand in plan.demands if demand.sends]
    if plan.skips_quiet and (reason := never_quiet(scenario, plan.topology, plan.demands)):
        raise InputError(f"no time can be skipped in a run with {reason}; set it to false", "skip_quiet")
    if plan.sampling == 1:
        return
    with located("sampling"):
        if sending and not any(demand.is_smooth for demand in plan.demands):
            raise InputError("this run has only TCP, traces or bursts, which are never sampled; set it to 1")
        if obstacle:
            raise InputError(f"{obstacle}, so it needs `sampling: 1`; if that is too slow, {_SHORTER}")
        if scenario.max_packets:
            raise InputError("`max_packets` counts single packets, so it needs `sampling: 1`")
        if plan.expectations and plan.router.kind.learns_from_packets:
            raise InputError(
                f"{plan.router.name} learns from each packet, so a sampled run cannot be held to `expect`; "
                "set `sampling: 1`, or use a router that does not"
            )
        check_in_step(plan)
        pairs = sum(demand.pair_count for demand in plan.demands if demand.is_smooth)
        check_count(pairs, MAX_PAIRS_BY_RATE, "pairs to sample")
