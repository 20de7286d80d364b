"""What a scenario must be like, for routers that are real processes to run it."""

from emulator.errors import Caveat, InputError
from emulator.network.units import SECOND
from emulator.routers.interface import Router
from emulator.routers.processes import Processes, is_real
from emulator.scenario.plan import Plan

_LONG_RUN = 600 * SECOND


def real_router_notes(plan: Plan) -> list[str]:
    """Refuses what they cannot run."""
    router, duration = plan.router, plan.scenario.duration
    if not issubclass(processes := router.kind.Shared, Processes):
        return []
    if plan.scenario.skip_quiet:
        raise InputError(
            f"{router.name} keeps real time, so none can be skipped; set it to false", "skip_quiet"
        )
    pace = f"{router.name} follows the wall clock, so a run takes its full length and does not repeat"
    if duration > _LONG_RUN:
        pace = Caveat(f"{pace}; this one takes {duration / SECOND / 60:,.0f} minutes")
    return [pace, *processes.check_network(router.settings, plan.blueprint)]


def check_machine(plan: Plan) -> None:
    if issubclass(processes := plan.router.kind.Shared, Processes):
        processes.check_machine()


def require_repeatable(name: str, kind: type[Router], purpose: str) -> None:
    if is_real(kind):
        raise InputError(f"{purpose} needs runs that repeat, and those of {name} do not; use link-state")
