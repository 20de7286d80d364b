"""What each pair of nodes lost, and for how long."""

from typing import Any

import numpy as np

from emulator.engine.measures.outcomes import PAIR_SHIFT, Outcomes, grouped
from emulator.engine.measures.summary_types import DemandLoss
from emulator.network.units import SECOND
from emulator.scenario.plan import Plan

_MOST_LISTED = 100
_ROWS_AT_ONCE, _MOST_PAIRS_TO_RATE = 20_000, 1_000_000
# How each column of the rows that have one key becomes one number.
_REDUCTIONS = np.add, np.add, np.maximum, np.maximum, np.maximum


class DemandLosses:
    """A key is a pair and a stretch of the traffic. Its row has the packets and bytes that were lost, the
    first time negated, the last time, and whether a transport sent any of them.
    """

    def __init__(self, plan: Plan) -> None:
        self._keys, self._rows = [np.zeros(0, np.int64)], [np.zeros((len(_REDUCTIONS), 0))]
        self._waiting = 0
        self.follow(plan)

    def follow(self, plan: Plan) -> None:
        """Its past must be that of the plan before."""
        self._plan, self._factors = plan, plan.traffic_factors
        self._turns = np.array(
            sorted({*self._factors, *(at for one in plan.demands for at in one.change_times)})
        )

    def count(self, c: Outcomes, is_lost: Any, length: int) -> None:
        """Packets that were not played were sent over that `length` of time."""
        rows = np.flatnonzero(is_lost & (c.weight > 0))
        packets, sent_at = c.weight[rows].astype(np.float64), c.sent_at[rows]
        pairs, turns = (
            c.source[rows] << PAIR_SHIFT | c.destination[rows],
            self._turns.searchsorted(sent_at, "right"),
        )
        self._keys.append((turns - 1) << 2 * PAIR_SHIFT | pairs)
        self._rows.append(
            np.array([packets, packets * c.size[rows], -sent_at, sent_at + length, 1 - c.is_open_loop[rows]])
        )
        self._waiting += len(rows) + 20
        if self._waiting > _ROWS_AT_ONCE + len(self._keys[0]):
            self._join()

    def figures(self) -> tuple[int, list[DemandLoss]]:
        """All the bytes, and the pairs that lost most."""
        keys, rows = self._join()
        turns, pairs = np.divmod(keys, 1 << 2 * PAIR_SHIFT)
        seconds = np.empty(len(keys))
        for turn in np.unique(turns).tolist():
            its = turns == turn
            seconds[its] = rows[1, its] / self._byte_rates(int(self._turns[turn]), pairs[its])
        total_seconds = np.bincount(np.unique_inverse(pairs).inverse_indices, seconds)
        pairs, packets, size, first, last, by_transport = grouped(pairs, *zip(_REDUCTIONS, rows, strict=True))
        nodes, most = self._plan.topology.nodes, None if self._plan.scenario.by_pair else _MOST_LISTED
        losses: list[DemandLoss] = [
            {
                "from": nodes[pairs[at] >> PAIR_SHIFT].name,
                "to": nodes[pairs[at] % (1 << PAIR_SHIFT)].name,
                "packets": int(packets[at]),
                "bytes": int(size[at]),
                "first_s": float(abs(first[at])) / SECOND,
                "last_s": float(last[at]) / SECOND,
                "outage_s": None
                if by_transport[at] or np.isnan(total_seconds[at])
                else float(total_seconds[at]),
            }
            for at in np.argsort(-size, kind="stable")[:most].tolist()
        ]
        if calendar := self._plan.scenario.calendar:
            for lost in losses:
                lost["first_time"] = calendar.time_at(round(lost["first_s"] * SECOND))
                lost["last_time"] = calendar.time_at(round(lost["last_s"] * SECOND))
        return int(size.sum()), losses

    def _join(self) -> tuple[Any, Any]:
        columns = zip(_REDUCTIONS, np.hstack(self._rows), strict=True)
        keys, *reduced = grouped(np.concatenate(self._keys), *columns)
        rows = np.array(reduced)
        self._keys, self._rows, self._waiting = [keys], [rows], 0
        return keys, rows

    def _byte_rates(self, time: int, pairs: Any) -> Any:
        """Of these pairs, which rise. Not a number where that is not known."""
        total = np.zeros(len(pairs))
        if all(demand.pair_count <= _MOST_PAIRS_TO_RATE for demand in self._plan.demands):
            streams = (
                one for demand in self._plan.demands if demand.has_rate for one in demand.streams(time)
            )
            for (sources, destinations, rates), size, _ in streams:
                sending = sources.astype(np.int64) << PAIR_SHIFT | destinations
                places = pairs.searchsorted(sending).clip(max=len(pairs) - 1)
                total += np.bincount(places, size * rates * (pairs[places] == sending), len(pairs))
        total *= self._factors[max(at for at in self._factors if at <= time)]
        return np.where(total > 0, total, np.nan)
