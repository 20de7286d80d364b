"""Where packets are lost: at the place of a full queue, or in loops or black holes."""

from dataclasses import dataclass

import numpy as np

from emulator.engine.measures.losses.cut_offs import UNEXPLAINED
from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import (
    AQM,
    FATES,
    IN_FLIGHT,
    LINK_DOWN,
    MAX_HOPS,
    NO_ROUTE,
    NODE_DOWN,
    QUEUE_FULL,
)
from emulator.network.units import LONG_AGO, NEVER
from emulator.scenario.faults.state import NOBODY

# A site of loss is the place of a full queue, or one of these. Loops and black holes move from node to node.
LOOPS, BLACK_HOLES, LEFT_OVER = range(2**40, 2**40 + 3)
# By fate. What a fault destroys shows that there is a black hole.
_IS_INDIRECT = np.isin(range(len(FATES)), (QUEUE_FULL, AQM, MAX_HOPS, IN_FLIGHT))
_HAS_SITE = _IS_INDIRECT | np.isin(range(len(FATES)), (LINK_DOWN, NODE_DOWN, NO_ROUTE))
DIRECT = -1

# Drops with one cause, which may be known only later: a stretch and a site, or `DIRECT` and an incident.
Account = tuple[int, int]


@dataclass
class SiteDrops:
    """At one site. The counts are of this stretch."""

    measured: int = 0
    in_warmup: int = 0
    # Of both, those that came while the routers were reacting.
    early: int = 0
    first: int = NEVER
    last: int = LONG_AGO
    # The latest incident that left some with no path.
    cut_by: int = NOBODY

    @property
    def total(self) -> int:
        return self.measured + self.in_warmup


def is_indirect(fates: np.ndarray, blames: np.ndarray) -> np.ndarray:
    found: np.ndarray = _IS_INDIRECT[fates] | (blames == UNEXPLAINED)
    return found


def with_sites(ended: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """The rows of drops that have a site, and those sites."""
    rows = np.flatnonzero(_HAS_SITE[ended.fate] & (ended.weight > 0))
    return rows, _sites_of(ended.fate[rows], ended.place[rows])


def accounts_of(fates: np.ndarray, places: np.ndarray, blames: np.ndarray, stretch: int) -> list[Account]:
    """Of drops in this stretch."""
    is_later = is_indirect(fates, blames)
    stretches, sites = (
        np.where(is_later, stretch, DIRECT),
        np.where(is_later, _sites_of(fates, places), blames),
    )
    return list(zip(stretches.tolist(), sites.tolist(), strict=True))


def _sites_of(fates: np.ndarray, places: np.ndarray) -> np.ndarray:
    kinds = [(fates == QUEUE_FULL) | (fates == AQM), fates == MAX_HOPS, fates == IN_FLIGHT]
    return np.select(kinds, [places, LOOPS, LEFT_OVER], BLACK_HOLES)
