"""Tells a rise in loss from chance, and finds where it ends."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from emulator.planning.arcs import Floats, Indexes

# A loss counts as back if it is within this share of the usual, as a longer route may lose a little more.
_LEEWAY = 0.2
# Twice the log of a likelihood ratio. Chance seldom reaches it, even with every bin tried as the end.
_EVIDENCE = 12
# The least shares that count: the model of rates resolves no smaller loss by chance.
_LEAST_BY_CHANCE, _LEAST = 1e-6, 1e-15


class Bins(NamedTuple):
    """The real packets that ended in each. `grain` is the most that were lost by one stroke of chance."""

    starts: Indexes
    ended: Floats
    lost: Floats
    grain: Indexes
    last_lost_at: Indexes

    @classmethod
    def empty(cls, starts: Indexes) -> Self:
        return cls(starts, np.zeros(len(starts)), np.zeros(len(starts)), 0 * starts, 0 * starts)

    def where(self, chosen: NDArray[np.bool_] | slice) -> "Bins":
        return Bins._make(column[chosen] for column in self)

    def followed_by(self, later: "Bins") -> "Bins":
        return Bins._make(map(np.concatenate, zip(self, later, strict=True)))


class UsualLoss(NamedTuple):
    """`grain` is the variance of a count of drops over its mean. With no packets to go by, none is usual."""

    ended: float = np.inf
    lost: float = 0
    grain: float = 1

    def rank(self) -> tuple[float, float, float]:
        """By the share that is lost."""
        return self.lost / self.ended, self.ended, self.grain

    def ceiling(self, grain: float, by_chance: bool) -> float:
        """The highest share that could still be this loss, of which only a sample was seen."""
        leeway = _LEEWAY * min(self.lost, self.ended - self.lost)
        most = self.lost + max(leeway, 2 * (grain * self.lost) ** 0.5) + by_chance * grain / 2
        return float(min(most / self.ended + (_LEAST_BY_CHANCE if by_chance else _LEAST), 1))


class Excess(NamedTuple):
    """`until` is just after its last drop, and 0 if there was none."""

    until: int
    is_over: bool


def usual_loss(bins: Bins) -> UsualLoss:
    ended, lost = float(bins.ended.sum()), float(bins.lost.sum())
    if not lost:
        return UsualLoss(ended)
    expected = bins.ended * lost / ended
    dispersion = ((bins.lost - expected) ** 2 / expected).sum() / max(len(expected) - 1, 1)
    return UsualLoss(ended, lost, max(float(dispersion), float(bins.grain.max())))


def find_excess(bins: Bins, usual: UsualLoss, by_chance: bool) -> Excess:
    """A great loss is often followed by a small one, so the search goes on after each spell that it finds."""
    grain = max(usual.grain, bins.grain.max(initial=0))
    ceiling, excess = usual.ceiling(grain, by_chance), Excess(0, is_over=True)
    # However many packets an object stands for, one that a failure destroys is no accident.
    least_evidence = _EVIDENCE * (grain if by_chance or usual.lost else 1)
    while (evidence := _evidence(bins, ceiling)).max(initial=0) >= least_evidence:
        length = int(evidence.argmax()) + 1
        spell, rest = bins.where(slice(length)), bins.where(slice(length, None))
        excess = Excess(int(spell.last_lost_at.max()) + 1, _has_fallen(spell, rest, usual))
        bins = rest
    return excess


def _evidence(bins: Bins, ceiling: float) -> Floats:
    """For each bin, that the loss up to its end was above the ceiling."""
    ended, lost = bins.ended.cumsum(), bins.lost.cumsum()
    return np.where(lost > ceiling * ended, _g_statistic(lost, ended, ceiling), 0)


def _has_fallen(spell: Bins, rest: Bins, usual: UsualLoss) -> bool:
    """By more than the usual loss varies, and for longer than any lull since its first rise."""
    low = usual.lost / usual.ended
    spell = spell.where(slice(int((spell.lost > low * spell.ended).argmax()), None))
    high, ended, lost = spell.lost.sum() / spell.ended.sum(), rest.ended.sum(), rest.lost.sum()
    midway = (high + low) / 2
    # This sum climbs at the spell's rate of loss, and falls at the usual one.
    climb = np.cumsum([0, *(spell.lost - midway * spell.ended)])
    outlasts_lulls = midway * ended - lost > (np.maximum.accumulate(climb) - climb).max()
    return bool(outlasts_lulls and _g_statistic(lost, ended, high) >= _EVIDENCE * usual.grain)


def _g_statistic(lost: Floats, ended: Floats, share: float) -> Floats:
    """The binomial one, against a loss of this share."""
    ratio: Floats = rel_entr(lost, share * ended) + rel_entr(ended - lost, (1 - share) * ended)
    return 2 * ratio
