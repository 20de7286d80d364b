"""Which failure overloads which link, worked out from the metrics with no packets."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emulator.analysis.arcs import Floats
from emulator.analysis.bound import MOST_VARIABLES, least_utilisation
from emulator.analysis.ecmp import EcmpRouting, Paths
from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.units import MS, SECOND
from emulator.scenario.expect import Expectation
from emulator.scenario.fault_state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import arcs_of, demand_matrices
from emulator.studies.failures import Failure

INTACT = "nothing"
MOST_NODES_TIMES_LINKS = 10_000_000
# Cases times the square of an LP's variables, for which all the LPs take about two minutes on one core.
_QUICK_LP_WORK = 3e10
_MOST_THREADS, _LARGE_NETWORK = 8, 150
_MOST_DEMANDS_LISTED = 200_000
_FIGURES = (
    *("utilisation.max", "peak_utilisation.max", "loss", "pairs_cut", "sla_broken"),
    *("delay_ms.mean", "delay_ms.max", "nodes", "links"),
)

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Case:
    """`levels` is each arc's utilisation under the matrix that fills it most."""

    figures: dict[str, Any]
    levels: Floats
    down: Mask
    dead_nodes: list[int]


class CapacityStudy:
    """Of the network as it is at time 0. `metrics`, by arc, take the place of its own."""

    def __init__(self, plan: Plan, failures: list[Failure], metrics: Floats | None = None) -> None:
        topology = plan.topology
        self.plan, self.failures = plan, failures
        self._count = count = len(topology.nodes)
        check_count(count * len(topology.links), MOST_NODES_TIMES_LINKS, "nodes times links to plan for")
        self._state = FaultState.at(0, topology, plan.incidents)
        self.links = self._state.links
        self.arcs, own_metrics = arcs_of(self._state, count)
        self.metrics = own_metrics if metrics is None else metrics
        self.times, self.demands = demand_matrices(plan)
        if not self.demands.any():
            raise InputError(
                "the scenario has no traffic to route; give it a `matrix`, or flows with a `rate`"
            )
        if np.isinf(self.arcs.bandwidths).all():
            raise InputError("no link has a bandwidth to fill; `topology.defaults.bandwidth` gives them one")
        self._peaks = self.demands.max(axis=1)
        self.slas = np.full(count**2, np.inf)
        for (source, destination), sla in plan.slas.items():
            if self._peaks[pair := source * count + destination]:
                self.slas[pair] = sla
        self.expectations: list[Expectation] = [one for one in plan.expectations if one.figure in _FIGURES]

    @property
    def notes(self) -> list[str]:
        notes, incidents = [], self.plan.incidents
        if at_once := sum(not incident.at for incident in incidents):
            notes.append(f"events at 0 s, which hold in every case: {at_once:,}")
        if later := len(incidents) - at_once:
            notes.append(f"later events, which `run` plays and `capacity` leaves out: {later:,}")
        if len(self.times) > 1:
            notes.append(f"each figure is the worst over {len(self.times):,} matrices")
        if not self.plan.has_metrics:
            notes.append("the links have no metrics, so routes follow latency")
        if others := sorted({one.figure for one in self.plan.expectations} - {*_FIGURES}):
            notes.append(f"only `run` and `whatif` can judge the expectations on {', '.join(others)}")
        return notes

    @property
    def is_lp_quick(self) -> bool:
        return (1 + len(self.failures)) * self._lp_variables**2 <= _QUICK_LP_WORK

    @property
    def _lp_variables(self) -> int:
        senders = self._peaks.reshape(self._count, -1).any(axis=1).sum()
        return int(senders * np.isfinite(self.metrics).sum())

    def down_in(self, failure: Failure | None) -> Mask:
        down = np.zeros(len(self.metrics), bool)
        if failure:
            down.reshape(-1, 2)[list(failure.links)] = True
            down |= np.isin(self.arcs.tails, failure.nodes) | np.isin(self.arcs.heads, failure.nodes)
        return down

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
                is_limited = self.arcs.bandwidths[arc] < math.inf
                figures = {
                    "bandwidth_bps": float(self.arcs.bandwidths[arc]),
                    "utilisation": float(cases[0].levels[arc]),
                    "worst": float(cause.levels[arc]),
                }
                rows.append(
                    {
                        **self.direction(arc),
                        **(figures if is_limited else dict.fromkeys(figures)),
                        "worst_failure": cause.figures["failed"] if cause.figures["kind"] else None,
                        "worst_failure_kind": cause.figures["kind"],
                    }
                )
        return rows

    def direction(self, arc: int) -> dict[str, str]:
        nodes = self.plan.topology.nodes
        source, target = nodes[self.arcs.tails[arc]].name, nodes[self.arcs.heads[arc]].name
        return {"link": self.links[arc // 2].id, "from": source, "to": target}

    @cached_property
    def _intact(self) -> EcmpRouting:
        return EcmpRouting(self.arcs, self.metrics, self.demands)

    def _case(self, failure: Failure | None, with_lp: bool) -> Case:
        down, bandwidths = self.down_in(failure), self.arcs.bandwidths[:, None]
        loads, paths = self._intact.changed(np.where(down, np.inf, self.metrics))
        by_matrix = loads / bandwidths
        # Of equally full links the first is named, whatever the rounding.
        is_fullest = (by_matrix >= by_matrix.max() * (1 - 1e-9)) & np.isfinite(bandwidths)
        busiest, matrix = map(int, min(np.argwhere(is_fullest), key=lambda found: down[found[0]]))

        # No routing can save a dead node's own traffic, so that is counted apart.
        dead = [node for node in range(self._count) if not self._state.is_running(node)]
        dead += failure.nodes if failure else ()
        is_alive = np.ones((self._count, self._count), bool)
        is_alive[dead] = is_alive[:, dead] = False
        is_live, has_path = is_alive.ravel(), np.isfinite(paths.distance)
        is_wanted = is_live & (self._peaks > 0)
        is_routed, cut_off = is_wanted & has_path, np.flatnonzero(is_wanted & ~has_path)
        late = np.flatnonzero(is_live & (paths.longest_delay > self.slas))

        routed, unrouted = self.demands[is_routed].sum(axis=0), self.demands[cut_off].sum(axis=0)
        lost = unrouted + np.minimum((loads - bandwidths).clip(min=0).sum(axis=0), routed)
        offered = routed + unrouted
        carried = self.demands[is_routed, matrix]
        utilisation = {"max": float(by_matrix[busiest, matrix]), **self.direction(busiest)}
        figures: dict[str, Any] = {
            "failed": failure.name if failure else INTACT,
            "label": failure.label if failure else INTACT,
            "kind": failure.kind if failure else None,
            "utilisation": utilisation,
            "at_s": self.times[matrix] / SECOND,
            "best_possible": None,
            "overloaded": int((by_matrix.max(axis=1) > 1 + 1e-9).sum()),
            "loss": float((lost / np.where(offered > 0, offered, 1)).max()),
            "unrouted_bps": float(unrouted.max()),
            "dead_node_bps": float(self.demands[~is_live].sum(axis=0).max()),
            "pairs_cut": int((is_live & ~has_path & np.isfinite(self._intact.paths.distance)).sum()),
            "delay_ms": {
                "mean": float(np.average(paths.mean_delay[is_routed], weights=carried)) / MS
                if carried.any()
                else None,
                "max": float(paths.longest_delay[is_routed].max()) / MS if carried.size else None,
            },
            "sla_broken": len(late) if np.isfinite(self.slas).any() else None,
            "cut_off": self._listed(cut_off, paths),
            "past_sla": self._listed(late, paths),
        }
        if with_lp:
            # The LP is solved to seven digits, and no routing is better than the best.
            best = self._best_possible(down, self.demands[:, matrix] * is_routed)
            figures["best_possible"] = min(best, figures["utilisation"]["max"])
        missed = self._missed(figures, has_traffic=bool(offered.any()))
        figures |= {"ok": not missed, "missed": missed}
        return Case(figures, by_matrix.max(axis=1), down | np.isinf(self.metrics), dead)

    def _missed(self, figures: dict[str, Any], has_traffic: bool) -> list[str]:
        summary = {
            **figures,
            "peak_utilisation": figures["utilisation"],
            "nodes": self._count,
            "links": len(self.links),
        }
        return [
            f"{one.figure} {one.condition}"
            for one in self.expectations
            if (has_traffic or not one.figure.startswith("delay_ms")) and not one.check(summary)["ok"]
        ]

    def _listed(self, pairs: NDArray[np.int64], paths: Paths) -> list[dict[str, Any]]:
        """The largest demands first, and so many that all the cases' lists stay a readable size."""
        nodes, most = self.plan.topology.nodes, max(_MOST_DEMANDS_LISTED // (1 + len(self.failures)), 20)
        return [
            {
                "from": nodes[pair // self._count].name,
                "to": nodes[pair % self._count].name,
                "bps": float(self._peaks[pair]),
                "delay_ms": _in_ms(paths.longest_delay[pair]),
                "sla_ms": _in_ms(self.slas[pair]),
            }
            for pair in pairs[np.argsort(-self._peaks[pairs], kind="stable")[:most]].tolist()
        ]

    def _best_possible(self, down: Mask, demands: Floats) -> float:
        return least_utilisation(
            self.arcs, np.isfinite(self.metrics) & ~down, demands.reshape(self._count, -1)
        )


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
    return float(time) / MS if time < math.inf else None
