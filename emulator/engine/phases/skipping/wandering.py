"""Queues at about full load, which take so long to settle that a stretch is over first.

Their work is a random walk that cannot go below 0, so its spread grows with the root of the time.
"""

import math

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.rates import Rates, Waits

# The mean of a half-normal distribution, over its scale.
_MEAN = math.sqrt(2 / math.pi)
# One walk in about 10,000 gets further than so many times its scale.
_FURTHEST = 4
# A queue that is not overloaded, and holds fewer packets than this once it has settled, does so at once.
_LONG_QUEUE = 30


class Wandering:
    """By server, over `length` ns from the `present` waits. Only those that are `is_unsettled` count.

    An overload adds `growth` to the `waits`, and the two together leave the wait `at_end`.
    """

    def __init__(self, rates: Rates, present: Floats, length: int) -> None:
        settled, steps = rates.waits, rates.longest_services
        self.growth: Floats = (rates.loads - 1).clip(min=0) * length
        first = present / _MEAN
        last = np.sqrt(first**2 + steps * length)
        self.at_end: Floats = _MEAN * last + self.growth
        is_slow = (self.growth > 0) | (settled.mean > _LONG_QUEUE * steps)
        self.is_unsettled = is_slow & (self.at_end < settled.mean / 2)
        # The queues of nodes and of classes are not carried over skipped time.
        self.is_unsettled &= ~rates.servers.is_of_class
        self.is_unsettled[len(rates.servers.losses) :] = False
        mean = _MEAN * 2 / 3 * (first**2 + first * last + last**2) / (first + last).clip(min=1e-9)
        most = np.minimum(settled.most - self.growth, _FURTHEST * last)
        self.waits = Waits(mean, (first**2 + last**2) / 2 - mean**2, most)
