"""A scenario's failure cases, worked out with no packets, and held to its `expect`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from emulator.errors import Caveat
from emulator.network.topology import Link
from emulator.planning.arcs import FULL
from emulator.planning.failures.analysis import Case, FailureAnalysis
from emulator.planning.failures.failure import Failure
from emulator.planning.failures.under_failure import UnderFailure
from emulator.scenario.blanks import refuse_blanks
from emulator.scenario.expect import Expectation, missed, unjudged_nodes, with_loopholes_closed
from emulator.scenario.faults.drains import LeftOnDrains, drained_parts
from emulator.scenario.plan import Plan
from emulator.scenario.planning import few_conversations
from emulator.scenario.traffic.disciplines import rough_waits
from emulator.studies.capacity import limits
from emulator.studies.capacity.ceilings import Ceilings, at_the_ceiling
from emulator.studies.capacity.drains import still_carried
from emulator.studies.timeline import slas_by_class, timeline_of

_FALLS_BACK = Caveat(
    "what is drained still carries the traffic that a failure leaves with no other path; "
    "for the time when the work has it down, use `fail` or `crash`"
)


class CapacityStudy(FailureAnalysis):
    """A `limit` on utilisation says what an overload is, and if it `is_gate`, is one more gate."""

    def __init__(self, plan: Plan, failures: list[Failure], limit: float = 1, is_gate: bool = False) -> None:
        limits.check_modelled(plan)
        refuse_blanks(plan.topology, "metric")
        gates = [Expectation("utilisation.max", f"<= {100 * limit:g}%", "<=", limit * FULL)] * is_gate
        self._limits = [
            replace(gate, forbids=gate.forbids and gate.forbids._replace(figure="stranded_bps"))
            for gate in with_loopholes_closed(plan.expectations + gates)[len(plan.expectations) :]
        ]
        self.plan, self.expectations, calendar = (
            plan,
            plan.expectations + self._limits,
            plan.scenario.calendar,
        )
        super().__init__(
            plan.topology,
            timeline_of(plan),
            failures,
            slas=slas_by_class(plan),
            conversations=few_conversations(plan),
            gated={one.figure for one in plan.expectations},
            time_at=calendar.time_at if calendar else None,
            seed=plan.scenario.seed,
            classes=[one.name for one in plan.classes],
            limit=limit,
        )

    @cached_property
    def ceilings(self) -> Ceilings | None:
        return Ceilings.of(self.plan, self.timeline)

    @cached_property
    def has_lossy_links(self) -> bool:
        return any(one.servers.losses[np.isfinite(one.metrics)].any() for one in self.situations)

    @cached_property
    def on_drained(self) -> LeftOnDrains:
        return still_carried(self.plan, self)

    def with_links(self, links: list[Link]) -> "CapacityStudy":
        """The same links with other settings, under the same traffic."""
        plan = replace(self.plan, topology=replace(self.topology, links=links))
        return CapacityStudy(plan, self.failures, self.limit)

    def case(self, failure: Failure | None, with_lp: bool = False, most_listed: int | None = None) -> Case:
        """It has `ok` and `missed` among its figures."""
        return self._judged(super().case(failure, with_lp, most_listed))

    def missed_by(self, figures: dict[str, Any]) -> list[str]:
        """Of a case in which every gate can be judged."""
        summary = self._for_gates(figures)
        return missed(one.check(summary) for one in self.expectations)

    @property
    def notes(self) -> list[str]:
        notes, stretches = list[str](), self.timeline.stretches
        if at_once := sum(not incident.at for incident in self.plan.incidents):
            notes.append(f"events at 0 s, which are taken as settled in every case: {at_once:,}")
        if len(stretches) > 1:
            states, matrices = len({one.state for one in stretches}), stretches[-1].traffic + 1
            counts = {"matrices": matrices, "states of the network": states}
            if over := [f"{count:,} {what}" for what, count in counts.items() if count > 1]:
                notes.append(f"each figure is the worst over {' and '.join(over)}")
        notes += self.on_drained.warnings()
        if self.failures and any(drained_parts(self.plan.incidents)):
            notes.append(_FALLS_BACK)
        if not self.plan.has_metrics:
            notes.append("the links have no metrics, so routes follow latency")
        if self.plan.judges_delay:
            notes += [one for one in rough_waits(self.links, self.plan.classes) if one not in self.plan.notes]
        if not self.has_class_delays:
            notes.append("the classes' delays are slow to find here; a limit on one asks for it")
        return notes

    def doubts(self, cases: list[Case], is_alone: bool = True) -> list[limits.Approximation]:
        doubts = list(limits.other_routing(self.plan, any(case.meets_tie for case in cases)))
        doubts += limits.approximations(self.plan)
        fullest = max(case.levels.max() for case in cases)
        if slacks := [case.hashing_slack for case in cases if case.hashing_slack is not None and is_alone]:
            doubts += limits.hashing(self.situations, max(slacks), fullest)
        doubts += limits.shared_overload(self.situations, np.max([case.levels for case in cases], axis=0))
        limit = min([1, *(gate.bound for gate in self.expectations if gate.limits_utilisation)])
        doubts += limits.lost_member(self.topology.links, cases[0].levels, fullest, limit) * is_alone
        doubts += [limits.ROUGH_LOSS] if any(case.has_rough_loss for case in cases) else []
        if acting := sorted({arc // 2 for case in cases for arc in case.acting_arcs}):
            doubts.append(limits.acting_disciplines(self.plan, [self.links[index] for index in acting]))
        doubts += self.ceilings.doubts([case.figures for case in cases]) if self.ceilings else []
        return doubts

    def caveats(self, cases: list[Case]) -> list[str]:
        """Refuses if the cases meet a gate that packets might miss."""
        doubts = self.doubts(cases)
        with_traffic = (one for one in cases if one.figures["delay_ms"]["max"] or one.figures["loss"])
        limits.check_verdict(self.plan, doubts, summaries := list(map(self._summary, with_traffic)))
        for gate in self._limits:
            limits.refuse_for([doubt for doubt in doubts if doubt.may_miss(gate, summaries)], "--limit")
        overloaded = sorted({node for case in cases for node in case.overloaded_nodes})
        return [
            *dict.fromkeys(Caveat(doubt.cause) for doubt in doubts),
            *self._without_values(cases),
            *self._passed_by_crashing(cases[0].figures),
            *unjudged_nodes(self.expectations, [self.plan.topology.nodes[node].name for node in overloaded]),
        ]

    def _passed_by_crashing(self, intact: dict[str, Any]) -> Iterator[Caveat]:
        has_limit = self.limit != 1 or any(gate.limits_utilisation for gate in self.expectations)
        if has_limit and intact["dead_node_bps"] and intact["ok"] and not self.plan.expects("loss"):
            yield Caveat(
                "a crashed node's traffic is lost and loads no link, so utilisation looks better than it is"
            )

    def _without_values(self, cases: list[Case]) -> Iterator[Caveat]:
        summaries = list(map(self._summary, cases))
        for gate in self.expectations:
            if any(
                gate.check(one)["actual"] is None for one in summaries if gate.figure not in one["unjudged"]
            ):
                yield Caveat(
                    f"`{gate.figure} {gate.condition}` is missed where it has no value: there is no such "
                    "traffic or SLA, nothing arrives, or a class is starved and waits as long as that lasts"
                )

    @cached_property
    def _sending_classes(self) -> list[str]:
        return [
            name
            for place, name in enumerate(self._classes)
            if any(one.traffic.by_class[place].peaks.any() for one in self.situations)
        ]

    def _uncertainty(self, parts: list[UnderFailure], level: float, arc: int) -> dict[str, Any]:
        if not self.ceilings:
            return {}
        ceiling, its_arc = self.ceilings.highest(parts, level)
        return {"ceiling": ceiling, "ceiling_link": self.direction(arc if its_arc is None else its_arc)}

    def _judged(self, case: Case) -> Case:
        if case.acting_arcs:
            case = self._without_guesses(case)
        summary = self._summary(case)
        unmet = missed(
            one.check(summary) for one in self.expectations if one.figure not in summary["unjudged"]
        )
        return replace(case, figures=case.figures | {"ok": not unmet, "missed": unmet})

    def _without_guesses(self, case: Case) -> Case:
        rules, no_delay = self.situations[0].servers.rules, {"mean": None, "max": None}
        is_even = all(rules[arc].drops_evenly for arc in case.acting_arcs)
        classes = {
            name: {"loss": own["loss"] if is_even else None, "delay_ms": no_delay}
            for name, own in case.figures["classes"].items()
        }
        figures: dict[str, Any] = case.figures | {
            "queued_delay_ms": no_delay,
            "sla_broken": None,
            "past_sla": [],
        }
        return replace(case, figures=figures | {"classes": classes})

    def _summary(self, case: Case) -> dict[str, Any]:
        """As the gates see a case. `unjudged` are of traffic that it silences, or would be guesses."""
        figures = at_the_ceiling(case.figures) if self.ceilings else case.figures
        unjudged = {"delay_ms.mean", "delay_ms.max", "sla_broken"} if case.acting_arcs else set()
        if figures["kind"] and not case.has_traffic:
            unjudged |= {"delay_ms.mean", "delay_ms.max"}
        for name in self._sending_classes:
            own = figures["classes"][name]
            if own["loss"] is None or case.acting_arcs:
                unjudged |= {f"classes.{name}.delay_ms.{part}" for part in own["delay_ms"]}
            unjudged |= {f"classes.{name}.loss"} if own["loss"] is None else set()
        return self._for_gates(figures) | {"unjudged": unjudged}

    def _for_gates(self, figures: dict[str, Any]) -> dict[str, Any]:
        return figures | {
            "delay_ms": figures["queued_delay_ms"],
            "peak_utilisation": figures["utilisation"],
            # In the intact network, only the scenario's own events can have taken a node down.
            "stranded_bps": figures["unrouted_bps"] + (0 if figures["kind"] else figures["dead_node_bps"]),
            "nodes": len(self.topology.nodes),
            "links": len(self.topology.links),
        }


def rank(figures: dict[str, Any]) -> tuple[float, ...]:
    """The worst case is the least."""
    loss, level = round(figures["loss"], 9), round(figures["utilisation"]["max"], 9)
    return figures["ok"], -loss, -level, -(figures["sla_broken"] or 0)


def worst_first(cases: list[Case]) -> list[Case]:
    """After the intact network."""
    return [cases[0], *sorted(cases[1:], key=lambda case: rank(case.figures))]
