"""Limits on packets. They apply when a plan is run, so one that is only inspected may be of any speed."""

from emulator.errors import InputError, located
from emulator.network.limits import MAX_PACKETS, MAX_RATE, check_count
from emulator.network.units import SECOND
from emulator.scenario.events import ScaleTraffic
from emulator.scenario.pairs import Packets
from emulator.scenario.plan import SCALING_ADVICE, Plan


def check_packet_limits(plan: Plan) -> None:
    scale = max([1, *(one.scale_traffic for one in plan.scenario.events if isinstance(one, ScaleTraffic))])
    packets = 0.0
    for demand in plan.demands:
        with located(demand.where):
            if (rate := demand.traffic.rate) > MAX_RATE and not isinstance(demand.pairs, Packets):
                raise InputError(f"{rate:,.0f} packets/s is past the limit of {MAX_RATE:,}; {SCALING_ADVICE}")
            packets += scale * rate * (demand.stop - demand.traffic.start) / SECOND
            check_count(packets, MAX_PACKETS, "packets")
