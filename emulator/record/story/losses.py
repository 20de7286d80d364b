"""A story's lost packets, dealt out to the events so that each has just what the summary gives it."""

from collections import Counter, defaultdict

from emulator.engine.measures.losses.incident_losses import IncidentLosses, divided
from emulator.engine.measures.losses.sites import Account
from emulator.record.story.spells import RouteSpell
from emulator.record.story.watch import StoryWatch


class StoryLosses:
    """`by_cause` is by event, cause and whether they were sent in the warm-up, `places` by the first two."""

    def __init__(self, watch: StoryWatch, incidents: IncidentLosses) -> None:
        totals = Counter[tuple[Account, bool]]()
        for (account, is_early, _), packets in watch.lost.items():
            totals[account, is_early] += packets
        owed = {key: divided(packets, incidents.shares_of(key[0])) for key, packets in totals.items()}
        self._left = {key: _taken(owed[key[:2]], packets) for key, packets in sorted(watch.lost.items())}
        self.by_cause = defaultdict[int, defaultdict[str, Counter[bool]]](lambda: defaultdict(Counter))
        placed = defaultdict[tuple[Account, str], Counter[int]](Counter)
        for (account, is_early, cause), parts in self._left.items():
            placed[account, cause] += parts
            for event, packets in parts.items():
                self.by_cause[event][cause][is_early] += packets
        self.places = defaultdict[tuple[int, str], Counter[tuple[int, str | None]]](Counter)
        for (account, cause, node, link), packets in watch.lost_at.items():
            for event, part in _taken(placed[account, cause], packets).items():
                self.places[event, cause][node, link] += part

    def take(self, spell: RouteSpell) -> Counter[tuple[int, bool]]:
        """Its losses, by event and whether they were sent in the warm-up. Call once for each spell."""
        lost = Counter[tuple[int, bool]]()
        for (account, is_early), packets in spell.lost.items():
            for event, part in _taken(self._left[account, is_early, spell.kind], packets).items():
                lost[event, is_early] += part
        return lost


def _taken(owed: Counter[int], packets: int) -> Counter[int]:
    """So many packets out of those that the events are owed."""
    parts = Counter[int]()
    for event in owed:
        parts[event] = min(owed[event], packets - parts.total())
    owed.subtract(parts)
    return +parts
