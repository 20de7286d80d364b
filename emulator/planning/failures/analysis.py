"""Which failure overloads which link, worked out from the metrics with no packets."""

import math
import os
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.progress import counted
from emulator.network.topology import Topology
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.bottlenecks import best_possible, too_small
from emulator.planning.failures.congestion import Congestion
from emulator.planning.failures.failure import INTACT, Failure
from emulator.planning.failures.history import NetworkHistory
from emulator.planning.failures.under_failure import UnderFailure, fullest, under_failures
from emulator.planning.lp.bound import MOST_VARIABLES
from emulator.planning.situation import Mask, Situation

# The LP is solved to seven digits.
FITS = 1 + 1e-6
# Cases times the square of an LP's variables, for which all the LPs take up to two minutes on one core.
_QUICK_LP_WORK = 3e10
# About as many LPs as it takes to find the worst of many matrices.
_LPS_A_CASE = 5
# Each further bottleneck of a case takes another LP.
_FURTHER_BOTTLENECKS = 1, 20
# Classes times cases times matrices times pairs, for which the delays take about ten seconds.
_QUICK_DELAY_WORK, _PAIRS_A_CASE = 3e6, 1_000
_MOST_THREADS, _LARGE_NETWORK = 8, 150
_MOST_DEMANDS_LISTED = 200_000


@dataclass(frozen=True, eq=False)
class Case:
    """`levels` is each arc's utilisation when it is fullest. What is `down` or dead is so throughout.

    `hashing_slack` is None unless a demand of few conversations meets a tie. `acting_arcs` have
    a discipline that may do what rates cannot tell.
    """

    figures: dict[str, Any]
    levels: Floats
    down: Mask
    dead_nodes: list[int]
    hashing_slack: float | None
    meets_tie: bool
    has_traffic: bool
    overloaded_nodes: list[int]
    acting_arcs: list[int]
    has_rough_loss: bool


class FailureAnalysis:
    """`arcs` are those of the first state. `conversations` are by pair, and `slas` by class and pair.

    Delays with queues are slow to find, so only those that are `gated` are, and in a small study those of the
    `classes`. `time_at` dates a time in ns. A level past the `limit` is an overload.
    """

    def __init__(
        self,
        topology: Topology,
        timeline: NetworkHistory,
        failures: list[Failure],
        *,
        slas: Floats,
        conversations: Floats,
        gated: Collection[str],
        time_at: Callable[[int], str] | None,
        seed: int,
        classes: Sequence[str] = (),
        limit: float = 1,
    ) -> None:
        self.topology, self.timeline, self.failures, self.seed = topology, timeline, failures, seed
        self.conversations, self._gated, self._time_at, self.limit = conversations, gated, time_at, limit
        self.links, self.arcs = timeline.links, self.situations[0].servers.arcs
        self._count, self._classes = len(topology.nodes), classes
        work = len(classes) * (1 + len(failures)) * len(timeline.stretches) * (self._count**2 + _PAIRS_A_CASE)
        self.has_class_delays = work <= _QUICK_DELAY_WORK
        self._peaks = reduce(np.maximum, (one.traffic.peaks for one in self.situations))
        if not self._peaks.any():
            raise InputError(
                "the scenario has no traffic to route; give it a `matrix`, or flows with a `rate`"
            )
        least = np.min([one.servers.arcs.bandwidths for one in self.situations], axis=0)
        self.has_bandwidth = np.isfinite(least)
        if not self.has_bandwidth.any():
            raise InputError("no link has a bandwidth to fill; `topology.defaults.bandwidth` gives them one")
        self.class_slas = np.where(self._peaks > 0, slas, np.inf)
        self.slas = self.class_slas.min(axis=0)

    @property
    def situations(self) -> list[Situation]:
        return [state.situation for state in self.timeline.states]

    @cached_property
    def own_metrics(self) -> Floats:
        """By arc, before any event."""
        own = [link.facing(forward).metric_or_cost for link in self.links for forward in (True, False)]
        return np.array(own, np.float64)

    @property
    def is_lp_quick(self) -> bool:
        return self._lp_work <= _QUICK_LP_WORK

    @property
    def _lp_work(self) -> int:
        per_case = max(min(len(self.timeline.stretches), _LPS_A_CASE), len(self.situations))
        return (1 + len(self.failures)) * per_case * self._lp_variables**2

    @property
    def _lp_variables(self) -> int:
        senders = self._peaks.reshape(self._count, -1).any(axis=1).sum()
        return int(senders * max(np.isfinite(one.metrics).sum() for one in self.situations))

    def cases(self, with_lp: bool) -> list[Case]:
        """The intact network, then each failure."""
        if with_lp:
            check_count(self._lp_variables, MOST_VARIABLES, "senders times links for the LP")
        cases = [self.case(None, with_lp)]
        # The solver lets go of Python's lock, and so does numpy on large arrays.
        gains_by_threads = with_lp or self._count > _LARGE_NETWORK
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS) if gains_by_threads else 1)
        try:
            under_failures = pool.map(partial(self.case, with_lp=with_lp), self.failures)
            cases += counted("failures", under_failures, len(self.failures))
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
                        **(figures if self.has_bandwidth[arc] else dict.fromkeys(figures)),
                        "worst_failure": cause.figures["failed"] if cause.figures["kind"] else None,
                        "worst_failure_kind": cause.figures["kind"],
                    }
                )
        return rows

    def direction(self, arc: int) -> dict[str, str]:
        nodes = self.topology.nodes
        source, target = nodes[self.arcs.tails[arc]].name, nodes[self.arcs.heads[arc]].name
        return {"link": self.links[arc // 2].id, "from": source, "to": target}

    def case(self, failure: Failure | None, with_lp: bool = False, most_listed: int | None = None) -> Case:
        """By default it lists so many demands that the lists of all the failures stay a readable size."""
        most = (
            max(_MOST_DEMANDS_LISTED // (1 + len(self.failures)), 20) if most_listed is None else most_listed
        )
        parts, arc_count = under_failures(self.timeline, [failure] if failure else []), len(self.arcs.tails)
        levels = np.max([part.levels.max(axis=1) for part in parts], axis=0)
        level, server, at = fullest(parts, np.pad(self.has_bandwidth, (0, self._count)))
        best, best_at, narrowest = best_possible(parts, self.own_metrics) if with_lp else (None, None, [])
        cut_off = reduce(np.maximum, (part.traffic.peaks * part.is_cut_off for part in parts))
        has_slas = np.isfinite(self.slas).any()
        late = (
            reduce(np.maximum, (part.congestion.past_sla(self.class_slas) for part in parts))
            if has_slas
            else None
        )

        def worst(figure: Callable[[Congestion, float], float]) -> float:
            return reduce(lambda so_far, part: figure(part.congestion, so_far), parts, 0.0)

        def if_gated(figure: str, delay: Callable[[Congestion, float], float]) -> float | None:
            return in_ms(worst(delay)) if figure in self._gated else None

        def of_class(place: int, name: str) -> dict[str, Any]:
            sends = any(part.congestion.offered_by_class[place].any() for part in parts)
            delays = {
                part: in_ms(worst(partial(delay, place=place)))
                if sends and (self.has_class_delays or f"classes.{name}.delay_ms.{part}" in self._gated)
                else None
                for part, delay in (("mean", Congestion.mean_delay), ("max", Congestion.longest_delay))
            }
            return {
                "loss": worst(partial(Congestion.class_loss, place=place)) if sends else None,
                "delay_ms": delays,
            }

        figures: dict[str, Any] = {
            "failed": failure.name if failure else INTACT,
            "label": failure.label if failure else INTACT,
            "kind": failure.kind if failure else None,
            "utilisation": {"max": level, **self.direction(server)},
            **self.moment(at, ""),
            **self._uncertainty(parts, level, server),
            "busiest_node": self._busiest_node(parts),
            "best_possible": best,
            **self.moment(best_at, "best_possible_"),
            "bottleneck": self._too_small(parts, best, narrowest)
            if best and best > self.limit * FITS
            else [],
            "overloaded": int((levels > self.limit * FULL).sum()),
            "cure": None,
            "curing_metrics": [],
            "loss": worst(Congestion.loss),
            "unrouted_bps": max(float(part.unrouted.max()) for part in parts),
            "dead_node_bps": max(part.dead_node_bps for part in parts),
            "pairs_cut": max(part.pairs_cut for part in parts),
            "delay_ms": {
                "mean": in_ms(max(part.congestion.unqueued_means.max() for part in parts)),
                "max": in_ms(max(part.longest_delay for part in parts)),
            },
            "queued_delay_ms": {
                "mean": if_gated("delay_ms.mean", Congestion.mean_delay),
                "max": if_gated("delay_ms.max", Congestion.longest_delay),
            },
            "classes": {name: of_class(place, name) for place, name in enumerate(self._classes)},
            "sla_broken": None if late is None else int(np.count_nonzero(late)),
            "cut_off": self._listed(cut_off, np.broadcast_to(np.inf, cut_off.shape), most),
            "past_sla": [] if late is None else self._listed(self._peaks * (late > 0), late, most),
        }
        slacks = (part.hashing_slack(self.conversations) for part in parts)
        return Case(
            figures,
            levels[:arc_count],
            np.isinf(np.min([part.metrics for part in parts], axis=0)),
            [node for node in parts[0].dead_nodes if all(node in part.dead_nodes for part in parts)],
            max((slack for slack in slacks if slack is not None), default=None),
            any(part.paths.forks[part.is_routed].any() for part in parts),
            any(part.congestion.offered.any() for part in parts),
            np.flatnonzero(levels[arc_count:] > FULL).tolist(),
            sorted({arc for part in parts for arc in part.acting_arcs}),
            any(part.congestion.has_rough_loss for part in parts),
        )

    def _uncertainty(self, parts: list[UnderFailure], level: float, arc: int) -> dict[str, Any]:
        """Further figures of a case whose demands are not known exactly. `arc` is its fullest."""
        return {}

    def moment(self, at: int | None, prefix: str) -> dict[str, Any]:
        moment: dict[str, Any] = {f"{prefix}at_s": None if at is None else at / SECOND}
        if self._time_at:
            moment[f"{prefix}time"] = None if at is None else self._time_at(at)
        return moment

    def _too_small(self, parts: list[UnderFailure], best: float, narrowest: list[int]) -> list[str]:
        rounds = int(np.clip(_QUICK_LP_WORK / 4 / max(self._lp_work, 1), *_FURTHER_BOTTLENECKS))
        servers = too_small(parts, self.own_metrics, self.limit * FITS, best, narrowest, rounds)
        nodes, first = self.topology.nodes, len(self.arcs.tails)
        names = (
            self.links[one // 2].id if one < first else f"node {nodes[one - first].name}" for one in servers
        )
        return list(dict.fromkeys(names))

    def _busiest_node(self, parts: list[UnderFailure]) -> dict[str, Any] | None:
        is_limited, first = np.isfinite(self.situations[0].servers.service_rates), len(self.arcs.tails)
        if not is_limited.any():
            return None
        level, server, at = fullest(parts, np.pad(is_limited, (first, 0)))
        return {"max": level, "node": self.topology.nodes[server - first].name, **self.moment(at, "")}

    def _listed(self, bits: Floats, delays: Floats, most: int) -> list[dict[str, Any]]:
        """The pairs that have bits, the largest first, but those with a path before those with none."""
        nodes, pairs = self.topology.nodes, np.flatnonzero(bits)
        return [
            {
                "from": nodes[pair // self._count].name,
                "to": nodes[pair % self._count].name,
                "bps": float(bits[pair]),
                "delay_ms": in_ms(delays[pair]),
                "sla_ms": in_ms(self.slas[pair]),
            }
            for pair in pairs[np.lexsort((-bits[pairs], np.isinf(delays[pairs])))[:most]].tolist()
        ]


def worst_cases(cases: list[Case]) -> list[Case]:
    """For each arc, the case that fills it most. Of those that tie, the first."""
    levels = np.array([case.levels for case in cases])
    return [cases[index] for index in (levels >= levels.max(axis=0) * (1 - 1e-9)).argmax(axis=0)]


def in_ms(time: float) -> float | None:
    return float(time) / MS if 0 < time < math.inf else None
