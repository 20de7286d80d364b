"""The run that puts a sequence to the test. It is a whole scenario, so `run` gives the same verdict."""

import re
from dataclasses import dataclass

from emulator.scenario.amend import with_events, with_gates, without_traffic, without_traffic_of
from emulator.scenario.expect import Expectation
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.kinds import OPTIONAL_FIGURES
from emulator.studies.search.sequences import FaultSequence, events_of

_AMOUNTS = ("sent", "delivered", "hops_total", "transfers", "completed", "goodput_bps", "utilisation.max")
# These count what came before the warm-up too. So does TCP, which backs off for long after an outage.
_REACHES_BACK = re.compile(r"^(events\.|pairs_cut|unrouted_bps|hops_total)|(^|\.)tcp\.")


@dataclass(frozen=True)
class FaultTrial:
    """Times are in ns. With no `gates`, which are figures and conditions, the scenario's own apply."""

    faults: FaultSequence
    duration: int
    warmup: int
    gates: tuple[tuple[str, str], ...] | None = None
    has_traffic: bool = True
    # Whether the traffic of a node that crashes is left out, as no routing could save it.
    spares_crashed: bool = False
    # Whether a limit on recovery is for the last event alone.
    judges_last_recovery: bool = False
    # Figures that this run has turned out to be no test of.
    unjudged: tuple[str, ...] = ()

    @property
    def crashed(self) -> list[int]:
        return sorted({node for fault in self.faults for node in fault.crashes})

    @property
    def begins_at(self) -> int:
        """Faults come at all times, so runs have little in common but the routers' settling."""
        return 0

    @property
    def family(self) -> None:
        return None

    def applied_to(self, intact: Plan) -> Plan:
        plan = with_events(intact, events_of(self.faults), self.duration, self.warmup)
        if self.gates is not None:
            plan = with_gates(plan, self.gates)
            return plan if self.has_traffic else without_traffic(plan)
        if self.spares_crashed:
            plan = without_traffic_of(plan, [plan.topology.nodes[node].name for node in self.crashed])
        is_shorter = self.warmup > intact.scenario.warmup
        lighter = [
            new for new, old in zip(plan.demands, intact.demands, strict=True) if new.share < old.share
        ]
        gates = []
        for one in plan.expectations:
            figure = one.figure
            if figure in ("recovery_s", "loss_recovery_s") and self.judges_last_recovery and plan.incidents:
                _, last, _ = in_time_order(plan.incidents)[-1]
                figure = f"events.{last}.{figure}"
                # That of a flap covers all its spells, and so not of the time after them.
                if len(plan.incidents[last].changes) > 1:
                    continue
            has_less = is_shorter or any(_counts_towards(figure, demand, plan) for demand in lighter)
            is_of_the_past = is_shorter and _REACHES_BACK.search(one.figure)
            if not (figure in self.unjudged or is_of_the_past or (has_less and _needs_all_traffic(one))):
                gates.append((figure, one.condition))
        return with_gates(plan, gates)


def _counts_towards(figure: str, demand: Demand, plan: Plan) -> bool:
    """A named flow is left out whole or not at all, and its expectations with it."""
    if figure.startswith("classes."):
        return figure.startswith(f"classes.{plan.classes[demand.traffic_class].name}.")
    return figure in demand.figures or not (figure.startswith("flows.") or figure in OPTIONAL_FIGURES)


def _needs_all_traffic(gate: Expectation) -> bool:
    """A least count says nothing of a run that has been given less to carry."""
    is_amount = gate.figure.endswith(_AMOUNTS) or gate.figure.startswith(("control.", "dropped."))
    return is_amount and bool(gate.bound) and not gate.comparison.startswith("<")
