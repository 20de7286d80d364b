"""Each case's ceiling, for a scenario whose demands are estimated from counters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from emulator.planning.arcs import Arcs, Floats
from emulator.planning.ecmp import shortest_exits
from emulator.planning.estimation.ceiling import CountedLoads, Exposure, ceiling_of, ceilings_by_arc
from emulator.planning.estimation.shares import arc_shares
from emulator.planning.failures.history import NetworkHistory
from emulator.planning.failures.under_failure import UnderFailure
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Series
from emulator.studies.capacity.limits import FATES, LOADS, Approximation, plain
from emulator.studies.timeline import traffic_stretches

# Below this load, no matrix makes a queue long enough to decide a verdict.
_QUEUES_GROW = 0.9
_AS_A_MATRIX = "`export` writes the estimate as a matrix, which can be judged"


class _Turn(NamedTuple):
    """One of a state's matrices. It holds the `bits` of an `interval`, which are `scale` times as counted."""

    matrix: int
    interval: int
    scale: float
    bits: Floats


class Ceilings:
    def __init__(self, plan: Plan, demand: Demand, history: NetworkHistory) -> None:
        series = demand.pairs
        assert isinstance(series, Series) and series.estimate
        self._estimate, count = series.estimate, len(plan.topology.nodes)
        self._topology, origins = plan.topology, series.estimate.origins
        # A router and a LAN, for each tie that routers of different makes would settle differently.
        self._lan_ties: set[tuple[int, int]] = set()
        self._gated = {plain(one.figure) for one in plan.expectations}
        names = {name.casefold() for name in demand.traffic.without}
        sends = np.array([node.name.casefold() not in names for node in plan.topology.nodes])
        self._sends = np.outer(sends, sends).ravel()
        starts, _, totals = series.matrices
        # What a `rate` or a `load` makes of the counted traffic.
        growth = 8 * demand.traffic.size * demand.traffic.rate / (totals.mean() or 1)
        stretches = traffic_stretches(plan)
        self._turns = [defaultdict[CountedLoads, list[_Turn]](list) for _ in history.states]
        for state, matrix, at in {(one.state, one.matrix, one.traffic): 0 for one in history.stretches}:
            _, _, since, factor = stretches[at]
            sources, destinations, rates = demand.rates_at(since)
            if rates.size:
                counted, interval = origins[max(int(starts.searchsorted(since, "right")) - 1, 0)]
                bits = np.bincount(sources * count + destinations, rates, count**2) * 8 * demand.traffic.size
                self._turns[state][counted].append(
                    _Turn(matrix, interval, factor * growth, factor * bits.astype(np.float64))
                )
        for turns in self._turns:
            for counted in list(turns):
                turns[counted.with_arcs(2 * len(history.links))] = turns.pop(counted)

    @classmethod
    def of(cls, plan: Plan, history: NetworkHistory) -> "Ceilings | None":
        estimated = (one for one in plan.demands if isinstance(one.pairs, Series) and one.pairs.estimate)
        return cls(plan, demand, history) if (demand := next(estimated, None)) else None

    def highest(self, parts: Sequence[UnderFailure], level: float) -> tuple[float, int | None]:
        """The ceiling, given the estimate's highest level. With its arc, if it is higher."""
        exposures = [
            one
            for part, turns in zip(parts, self._turns, strict=True)
            for one in self._exposures(part, turns)
        ]
        ceiling, arc = ceiling_of(exposures, level) if exposures else (0.0, 0)
        return (ceiling, arc) if ceiling > level else (level, None)

    def by_arc(self, part: UnderFailure, state: int, floors: Floats) -> Floats:
        return ceilings_by_arc(list(self._exposures(part, self._turns[state])), floors)

    def _exposures(
        self, part: UnderFailure, by_routing: dict[CountedLoads, list[_Turn]]
    ) -> Iterator[Exposure]:
        servers = part.state.situation.servers
        losses = np.where(np.isfinite(part.metrics), servers.losses, 0)
        every = arc_shares(servers.arcs, part.metrics, part.paths.distance, losses)
        if self._topology.is_ospf:
            self._lan_ties.update(_ties_onto_lans(servers.arcs, part.metrics, part.paths.distance))
        per_bit = 1 / servers.arcs.bandwidths[:, None]
        for counted, turns in by_routing.items():
            matrices, intervals, scales, bits = map(np.array, zip(*turns, strict=True))
            shares = csr_array(every.multiply(counted.is_seen * self._sends))
            shares.eliminate_zeros()
            others = part.levels[: len(per_bit), matrices] - per_bit * (shares @ bits.T)
            yield Exposure(counted, intervals, shares, per_bit * scales, others.clip(0))

    def figures(self) -> dict[str, Any]:
        return self._estimate.fit._asdict() | {"doubts": [cause for cause, _ in self._why_too_low()]}

    def _why_too_low(self) -> Iterator[tuple[str, str]]:
        """Each reason for which the truth may be above a ceiling, with what to do about it."""
        _, fit, were_full, may_have_been, silent, disputed = self._estimate
        other_time = "choose another time with `history.start` and `duration`"
        if fit.misfit > fit.tolerance:
            yield (
                "the estimate fits the counters badly",
                "mend the network, or raise the counters' `tolerance`",
            )
        if were_full:
            yield f"{were_full[0]} was full, and what it dropped was not counted", other_time
        if may_have_been:
            advice = f"add its polls, {other_time}, or for a gap set the counters' `steady_gaps`"
            yield f"{may_have_been[0]} lacks polls, and may have been overloaded", advice
        if silent:
            cause = f"{silent[0]} counts nothing, though the routes use it"
            yield cause, "if it was down, say so under `outages`"
        if disputed:
            cause = f"the two ends of {disputed[0]} count different traffic"
            yield cause, "give its ports in `history.names`, or raise the counters' `tolerance`"
        if self._lan_ties:
            router, lan = (self._topology.nodes[node].name for node in min(self._lan_ties))
            cause = f"the port of {router} onto {lan} ties with another path, which FRR would not use"
            yield cause, "`set_metric` can end the tie"

    def doubts(self, cases: list[dict[str, Any]]) -> Iterator[Approximation]:
        """Of the gates that a ceiling cannot judge."""
        for cause, advice in self._why_too_low():
            yield Approximation(
                f"even the ceiling may be too low, as {cause}", (*LOADS, *FATES), None, advice
            )
        may_queue = max(case["ceiling"] for case in cases) > _QUEUES_GROW
        figures = ("delay_ms.mean", *["delay_ms.max", "sla_broken"] * may_queue)
        if self._gated.intersection(figures):
            cause = "delays depend on single demands, which counters tell only roughly"
            yield Approximation(cause, figures, None, _AS_A_MATRIX)
        if "loss" in self._gated and any(case["unrouted_bps"] for case in cases):
            cause = "the traffic that a failure cuts off is the estimate's, and has no ceiling"
            yield Approximation(cause, ("loss",), None, _AS_A_MATRIX)


def _ties_onto_lans(arcs: Arcs, metrics: Floats, distances: Floats) -> Iterator[tuple[int, int]]:
    """Where a router's own port is one of its shortest ways onto a LAN, and another router is one too."""
    ports = np.isin(arcs.heads, arcs.lans)
    pairs = np.unique(arcs.tails[ports] * arcs.node_count + arcs.heads[ports])
    owners, exits, _ = shortest_exits(arcs, pairs, metrics, distances)
    is_direct = arcs.heads[exits] == pairs[owners] % arcs.node_count
    for pair in pairs[np.intersect1d(owners[is_direct], owners[~is_direct])].tolist():
        yield divmod(pair, arcs.node_count)


def at_the_ceiling(figures: dict[str, Any]) -> dict[str, Any]:
    """A case as the gates see it. Its loss is at least that of the traffic on a link that is so full."""
    ceiling = figures["ceiling"]
    dropped = 1 - 1 / max(ceiling, 1)
    classes = {
        name: own if own["loss"] is None else own | {"loss": max(own["loss"], dropped)}
        for name, own in figures["classes"].items()
    }
    return figures | {
        "utilisation": {"max": ceiling},
        "loss": max(figures["loss"], dropped),
        "classes": classes,
    }
