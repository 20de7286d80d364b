"""Limits on packets. They apply when a plan is run, so one that is only inspected may be of any speed."""

from emulator.errors import InputError, located
from emulator.network.limits import MAX_OBJECTS, MAX_PACKETS, MAX_RATE, check_count
from emulator.scenario.plan import Plan
from emulator.scenario.sampling import greatest_scale, object_count, sustained_share


def check_packet_limits(plan: Plan) -> None:
    scale, objects, packets = greatest_scale(plan.scenario), 0.0, 0.0
    for demand in plan.demands:
        with located(demand.where):
            rate = demand.traffic.rate / demand.weight * sustained_share(demand, plan.scenario)
            if rate > MAX_RATE and not demand.is_trace:
                raise InputError(
                    f"{rate:,.0f} packet objects a second is past the limit of {MAX_RATE:,}; "
                    "a greater `sampling` makes each stand for more packets"
                )
            objects += scale * object_count(demand)
            packets += scale * object_count(demand) * demand.weight
            check_count(packets, MAX_PACKETS, "packets")
            if not plan.skips_quiet:
                check_count(objects, MAX_OBJECTS, "packets to play")
