"""How many packets ended, as columns."""

from typing import Any, NamedTuple

import numpy as np

from emulator.engine.measures.digest import mix
from emulator.planning.queueing import wait_quantiles

PAIR_SHIFT = 16


class Outcomes(NamedTuple):
    """A row stands for `weight` real packets. One of weight 0 only marks the longest delay among them.

    `blame` and `place` are as in a `PacketRecord`.
    """

    flow: Any
    number: Any
    source: Any
    destination: Any
    size: Any
    weight: Any
    sent_at: Any
    best_cost: Any
    hops: Any
    cost: Any
    fate: Any
    ended_at: Any
    blame: Any
    place: Any
    is_open_loop: Any
    traffic_class: Any


def grouped(keys: np.ndarray, *columns: tuple[np.ufunc, np.ndarray]) -> list[np.ndarray]:
    """The distinct keys, and then each column with the rows of each key reduced to one number."""
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return [distinct, *(way.reduceat(column[order], firsts) for way, column in columns)]


def with_waits_spread(outcomes: Outcomes, rows: list[int], hidden_waits: list[Any]) -> Outcomes:
    """These rows' objects were given their packets' mean waits. Each gets one packet's wait instead."""
    table, (mean, variance, most) = np.array(outcomes), np.array(hidden_waits).T
    spread = Outcomes(*table[:, rows])
    draws = mix((spread.flow << 40 ^ spread.number).astype(np.uint64)) / 2.0**64
    drawn, longest = (
        spread.ended_at + np.rint(wait_quantiles(mean, variance, most, longer) - mean).astype(np.int64)
        for longer in (draws, draws / spread.weight)
    )
    Outcomes(*table).ended_at[rows] = np.maximum(drawn, spread.sent_at)
    markers = spread._replace(weight=0 * spread.weight, ended_at=np.maximum(longest, spread.sent_at))
    return Outcomes(*np.hstack([table, markers]))
