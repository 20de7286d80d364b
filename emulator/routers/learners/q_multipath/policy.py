"""The policy π(d,y): the share of the packets for destination d that go to neighbour y.

Each array has a row for each exit and a column for each destination. An exit with no route has the Q `FAR`.
"""

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Floats

FAR = 1e9
# Equal routes differ by rounding.
TIE = 1 + 1e-9
_LARGEST_STEP = 0.3
# A share smaller than this shrinks as if it were this large, so that it reaches 0.
_SMALL_SHARE = 0.1


def even_among_best(q: Floats) -> Floats:
    """The policy of an idle network."""
    is_best = (q <= q.min(axis=0) * TIE) & (q < FAR)
    shares: Floats = is_best / np.maximum(is_best.sum(axis=0), 1)
    return shares


def improved(policy: Floats, q: Floats, may_gain: NDArray[np.bool_], rate: float) -> Floats:
    """Each exit gives the best one a part of its share, in proportion to how much worse its Q is.

    This is Gallager's step ("A minimum delay routing algorithm using distributed computation", 1977).
    """
    destinations = np.arange(q.shape[1])
    best = np.where(may_gain, q, q + FAR / 2).argmin(axis=0)
    least = np.maximum(q[best, destinations], 1e-12)
    step = np.minimum(rate * np.maximum(q - least, 0) / least, _LARGEST_STEP)
    kept: Floats = np.maximum(policy - step * np.maximum(policy, _SMALL_SHARE), 0) * (q < FAR)
    kept[best, destinations] = 0
    kept[best, destinations] = 1 - kept.sum(axis=0)
    return kept


def value_of(policy: Floats, q: Floats) -> Floats:
    """V(d) is the mean of Q under the policy. The least Q would promise what only some packets get."""
    values: Floats = (policy * q).sum(axis=0)
    return values
