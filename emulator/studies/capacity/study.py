"""Which failure overloads which link, worked out from the metrics with no packets."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from emulator.errors import Caveat, InputError
from emulator.network.limits import check_count
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import Floats
from emulator.planning.bound import MOST_VARIABLES
from emulator.planning.congestion import Congestion
from emulator.planning.situation import FULL, Mask
from emulator.scenario.blanks import refuse_blanks
from emulator.scenario.expect import missed, unjudged_nodes
from emulator.scenario.plan import Plan
from emulator.studies.capacity import limits
from emulator.studies.capacity.failure_case import UnderFailure, best_possible, fullest
from emulator.studies.failures import Failure, arcs_down
from emulator.studies.timeline import NetworkHistory, timeline_of

INTACT = "nothing"
# Cases times the square of an LP's variables, for which all the LPs take about two minutes on one core.
_QUICK_LP_WORK = 3e10
# About as many LPs as it takes to find the worst of many matrices.
_LPS_A_CASE = 5
_MOST_THREADS, _LARGE_NETWORK = 8, 150
_MOST_DEMANDS_LISTED = 200_000


@dataclass(frozen=True, eq=False)
class Case:
    """`levels` is each arc's utilisation when it is fullest. What is `down` or dead is so throughout.

    `hashing_slack` is None unless a demand of few conversations meets a tie.
    """

    figures: dict[str, Any]
    levels: Floats
    down: Mask
    dead_nodes: list[int]
    hashing_slack: float | None
    meets_tie: bool
    overloaded_nodes: list[int]


class CapacityStudy:
    """`arcs` and `metrics` are those at the end of the warm-up. A `timeline` replaces the plan's own."""

    def __init__(self, plan: Plan, failures: list[Failure], timeline: NetworkHistory | None = None) -> None:
        limits.check_modelled(plan)
        refuse_blanks(plan.topology, "metric")
        self.plan, self.failures, self.timeline = plan, failures, timeline or timeline_of(plan)
        self.links, self._count = self.timeline.links, len(plan.topology.nodes)
        self.situations = [state.situation for state in self.timeline.states]
        self.arcs, self.metrics = self.situations[0].servers.arcs, self.situations[0].metrics
        self._peaks = reduce(np.maximum, (one.traffic.peaks for one in self.situations))
        if not self._peaks.any():
            raise InputError(
                "the scenario has no traffic to route; give it a `matrix`, or flows with a `rate`"
            )
        self._has_bandwidth = np.isfinite(
            np.min([one.servers.arcs.bandwidths for one in self.situations], axis=0)
        )
        if not self._has_bandwidth.any():
            raise InputError("no link has a bandwidth to fill; `topology.defaults.bandwidth` gives them one")
        self.slas = np.full(self._count**2, np.inf)
        for (source, destination), sla in plan.slas.items():
            if self._peaks[pair := source * self._count + destination]:
                self.slas[pair] = sla
        self.expectations = plan.expectations
        self._conversations = limits.few_conversations(plan)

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
        if not self.plan.has_metrics:
            notes.append("the links have no metrics, so routes follow latency")
        return notes

    def caveats(self, cases: list[Case]) -> list[str]:
        """Refuses if the cases meet a gate that packets might miss."""
        doubts = list(limits.other_routing(self.plan, any(case.meets_tie for case in cases)))
        doubts += limits.approximations(self.plan)
        if slacks := [case.hashing_slack for case in cases if case.hashing_slack is not None]:
            doubts += limits.hashing(self.situations, max(slacks), max(case.levels.max() for case in cases))
        with_traffic = (one.figures for one in cases if one.figures["delay_ms"]["max"] or one.figures["loss"])
        limits.check_verdict(self.plan, doubts, list(map(self._summary, with_traffic)))
        overloaded = sorted({node for case in cases for node in case.overloaded_nodes})
        return [
            *dict.fromkeys(Caveat(doubt.cause) for doubt in doubts),
            *unjudged_nodes(self.expectations, [self.plan.topology.nodes[node].name for node in overloaded]),
        ]

    @property
    def is_lp_quick(self) -> bool:
        programs = (1 + len(self.failures)) * max(
            min(len(self.timeline.stretches), _LPS_A_CASE), len(self.situations)
        )
        return programs * self._lp_variables**2 <= _QUICK_LP_WORK

    @property
    def _lp_variables(self) -> int:
        senders = self._peaks.reshape(self._count, -1).any(axis=1).sum()
        return int(senders * max(np.isfinite(one.metrics).sum() for one in self.situations))

    def down_in(self, failure: Failure | None) -> Mask:
        return arcs_down([failure] if failure else [], self.arcs)

    def with_metrics(self, metrics_of: Callable[[Floats], Floats]) -> "CapacityStudy":
        """`metrics_of` makes each state's new metrics from its own."""
        states = [
            replace(state, situation=replace(state.situation, metrics=metrics_of(state.situation.metrics)))
            for state in self.timeline.states
        ]
        return CapacityStudy(self.plan, self.failures, self.timeline._replace(states=states))

    def cases(self, with_lp: bool, on_case: Callable[[], object] = object) -> list[Case]:
        """The intact network, then each failure."""
        if with_lp:
            check_count(self._lp_variables, MOST_VARIABLES, "senders times links for the LP")
        cases = [self._case(None, with_lp)]
        on_case()
        # The solver lets go of Python's lock, and so does numpy on large arrays.
        gains_by_threads = with_lp or self._count > _LARGE_NETWORK
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS) if gains_by_threads else 1)
        try:
            for case in pool.map(partial(self._case, with_lp=with_lp), self.failures):
                cases.append(case)
                on_case()
        finally:
            pool.shutdown(cancel_futures=True)
        return cases

    def link_rows(self, cases: list[Case]) -> list[dict[str, Any]]:
        """Each direction, intact and in its worst case."""
        rows = []
        for arc, cause in enumerate(worst_cases(cases)):
            if arc % 2 == 0 or not self.links[arc // 2].one_way:
                bandwidth = float(self.arcs.bandwidths[arc])
                figures = {
                    "bandwidth_bps": bandwidth if bandwidth < math.inf else None,
                    "utilisation": float(cases[0].levels[arc]),
                    "worst": float(cause.levels[arc]),
                }
                rows.append(
                    {
                        **self.direction(arc),
                        **(figures if self._has_bandwidth[arc] else dict.fromkeys(figures)),
                        "worst_failure": cause.figures["failed"] if cause.figures["kind"] else None,
                        "worst_failure_kind": cause.figures["kind"],
                    }
                )
        return rows

    def direction(self, arc: int) -> dict[str, str]:
        nodes = self.plan.topology.nodes
        source, target = nodes[self.arcs.tails[arc]].name, nodes[self.arcs.heads[arc]].name
        return {"link": self.links[arc // 2].id, "from": source, "to": target}

    def _case(self, failure: Failure | None, with_lp: bool) -> Case:
        down, failed, duration = (
            self.down_in(failure),
            failure.nodes if failure else (),
            self.plan.scenario.duration,
        )
        parts = [UnderFailure(state, down, failed, duration) for state in self.timeline.states]
        levels = np.max([part.levels.max(axis=1) for part in parts], axis=0)
        busiest = fullest(parts, np.pad(self._has_bandwidth, (0, self._count)))
        best, best_at = best_possible(parts) if with_lp else (None, None)
        cut_off = reduce(np.maximum, (part.traffic.peaks * part.is_cut_off for part in parts))
        has_slas = np.isfinite(self.slas).any()
        late = (
            reduce(np.maximum, (part.congestion.past_sla(self.slas) for part in parts)) if has_slas else None
        )

        def worst(figure: Callable[[Congestion, float], float]) -> float:
            return reduce(lambda so_far, part: figure(part.congestion, so_far), parts, 0.0)

        def if_gated(figure: str, delay: Callable[[Congestion, float], float]) -> float | None:
            return _in_ms(worst(delay)) if any(one.figure == figure for one in self.expectations) else None

        figures: dict[str, Any] = {
            "failed": failure.name if failure else INTACT,
            "label": failure.label if failure else INTACT,
            "kind": failure.kind if failure else None,
            "utilisation": {"max": busiest.level, **self.direction(busiest.server)},
            **self._moment(busiest.at, ""),
            "busiest_node": self._busiest_node(parts),
            "best_possible": best,
            **self._moment(best_at, "best_possible_"),
            "overloaded": int((levels > FULL).sum()),
            "cure": None,
            "curing_metrics": [],
            "loss": worst(Congestion.loss),
            "unrouted_bps": max(float(part.unrouted.max()) for part in parts),
            "dead_node_bps": max(part.dead_node_bps for part in parts),
            "pairs_cut": max(part.pairs_cut for part in parts),
            "delay_ms": {
                "mean": _in_ms(max(part.congestion.unqueued_means.max() for part in parts)),
                "max": _in_ms(max(part.longest_delay for part in parts)),
            },
            "queued_delay_ms": {
                "mean": if_gated("delay_ms.mean", Congestion.mean_delay),
                "max": if_gated("delay_ms.max", Congestion.longest_delay),
            },
            "sla_broken": None if late is None else int(np.count_nonzero(late)),
            "cut_off": self._listed(cut_off, np.broadcast_to(np.inf, cut_off.shape)),
            "past_sla": [] if late is None else self._listed(self._peaks * (late > 0), late),
        }
        has_traffic, summary = (
            any(part.congestion.offered.any() for part in parts),
            self._summary(figures),
        )
        gates = [one for one in self.expectations if has_traffic or not one.figure.startswith("delay_ms")]
        unmet = missed(one.check(summary) for one in gates)
        return Case(
            figures | {"ok": not unmet, "missed": unmet},
            levels[: len(down)],
            np.isinf(np.min([part.metrics for part in parts], axis=0)),
            [node for node in parts[0].dead_nodes if all(node in part.dead_nodes for part in parts)],
            self._hashing_slack(parts),
            any(part.paths.forks[part.is_routed].any() for part in parts),
            np.flatnonzero(levels[len(down) :] > FULL).tolist(),
        )

    def _moment(self, at: int | None, prefix: str) -> dict[str, Any]:
        moment: dict[str, Any] = {f"{prefix}at_s": None if at is None else at / SECOND}
        if calendar := self.plan.scenario.calendar:
            moment[f"{prefix}time"] = None if at is None else calendar.time_at(at)
        return moment

    def _busiest_node(self, parts: list[UnderFailure]) -> dict[str, Any] | None:
        is_limited, first = np.isfinite(self.situations[0].servers.service_rates), len(self.metrics)
        if not is_limited.any():
            return None
        level, server, at = fullest(parts, np.pad(is_limited, (first, 0)))
        return {"max": level, "node": self.plan.topology.nodes[server - first].name, **self._moment(at, "")}

    def _hashing_slack(self, parts: list[UnderFailure]) -> float | None:
        slacks = [
            limits.hashing_slack(part.state.situation, part.traffic.peaks[tied], self._conversations[tied])
            for part in parts
            if (tied := part.is_routed & (self._conversations > 0) & (part.paths.forks > 0)).any()
        ]
        return max(slacks, default=None)

    def _summary(self, figures: dict[str, Any]) -> dict[str, Any]:
        """As the gates see a case."""
        return figures | {
            "delay_ms": figures["queued_delay_ms"],
            "peak_utilisation": figures["utilisation"],
            "nodes": self._count,
            "links": len(self.plan.topology.links),
        }

    def _listed(self, bits: Floats, delays: Floats) -> list[dict[str, Any]]:
        """The pairs that have bits, the largest first, and so many that the lists stay a readable size."""
        nodes, most = self.plan.topology.nodes, max(_MOST_DEMANDS_LISTED // (1 + len(self.failures)), 20)
        pairs = np.flatnonzero(bits)
        return [
            {
                "from": nodes[pair // self._count].name,
                "to": nodes[pair % self._count].name,
                "bps": float(bits[pair]),
                "delay_ms": _in_ms(delays[pair]),
                "sla_ms": _in_ms(self.slas[pair]),
            }
            for pair in pairs[np.argsort(-bits[pairs], kind="stable")[:most]].tolist()
        ]


def worst_cases(cases: list[Case]) -> list[Case]:
    """For each arc, the case that fills it most. Of those that tie, the first."""
    levels = np.array([case.levels for case in cases])
    return [cases[index] for index in (levels >= levels.max(axis=0) * (1 - 1e-9)).argmax(axis=0)]


def worst_first(cases: list[Case]) -> list[Case]:
    """After the intact network."""

    def rank(case: Case) -> tuple[float, ...]:
        figures = case.figures
        return (
            figures["ok"],
            -round(figures["loss"], 9),
            -round(figures["utilisation"]["max"], 9),
            -(figures["sla_broken"] or 0),
        )

    return [cases[0], *sorted(cases[1:], key=rank)]


def _in_ms(time: float) -> float | None:
    return float(time) / MS if 0 < time < math.inf else None
