"""What a short queue loses while its link sends another class. Times are in units of its own mean packet."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from emulator.planning.queueing import Sizes

# Runs of more packets than this are taken in steps, and none is longer than so many times the mean.
_STEPS, _LONGEST_RUN = 32, 12
# What a class could not send in its turn adds up over so many rounds.
_ROUNDS = np.arange(1, 4)[:, None, None]
_NO_LOSS = 1e-13


class Spell(NamedTuple):
    """Another class has this `share` of the link, and its mean packet takes `time`.

    After each it sends one more with the chance `again`, up to `most` in a row. Then the `rest` of the round
    passes, and the class that waits may send `credit` packets.
    """

    share: float
    time: float
    sizes: Sizes
    again: float = 0.0
    most: float = 1.0
    rest: float = 0.0
    credit: float = inf


def lost_while_blocked(load: float, places: float, peak: float, spell: Spell) -> float:
    """The share of all its packets, which come at random but never faster than `peak`."""
    longest = min(spell.most, _LONGEST_RUN / max(1 - spell.again, 1e-6) if spell.again else 1)
    most = load * (longest * spell.time * spell.sizes[-1][0] + spell.rest)
    if most + 8 * sqrt(most) + 8 < places:
        return 0.0
    from scipy.special import pdtrc

    runs, (sizes, shares) = np.linspace(1, longest, min(round(longest), _STEPS)), np.array(spell.sizes).T
    chances = -np.diff(spell.again ** (runs - 1), append=0)
    lengths = np.outer(runs, sizes) * spell.time
    weights, lengths = np.outer(chances, shares) * lengths, lengths + spell.rest
    rounds = _ROUNDS if spell.credit < inf else _ROUNDS[:1]
    # Only the last of several rounds need be a long one.
    usual = min(load * float(chances @ lengths @ shares), spell.credit)
    come = load * lengths + (rounds - 1) * usual
    room = np.floor(max(places, 1) + (rounds - 1) * min(spell.credit, 1e9))
    excess = come * pdtrc(room - 1, come) - room * pdtrc(room, come)
    sure = np.maximum(load * lengths - room[0], 0)
    dropped = np.maximum(excess[0], sure + ((excess - sure).clip(min=0) / rounds).sum(axis=0) * (sure == 0))
    shares_lost = (dropped / (load * lengths)).clip(max=1) * (peak * lengths > places)
    lost = spell.share * float((weights * shares_lost).sum() / weights.sum())
    return lost if lost > _NO_LOSS else 0.0
