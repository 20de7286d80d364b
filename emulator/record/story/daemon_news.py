"""The news among real daemons. Nobody sees why one acts, so its causes are inferred from times and links."""

from bisect import bisect_left
from typing import Any

from emulator.engine.witness import RouteMove, Stimulus
from emulator.record.story.news import News, Turn, links_moved
from emulator.record.story.spells import Wiring


class DaemonNews(News):
    """A daemon acts on news within its `pause`. What is `seen` is as for any router."""

    def __init__(self, *seen: Any, pause: int) -> None:
        self._pause = pause
        super().__init__(*seen)
        changes = [(turn.at, turn.event) for some in self.turns_at.values() for turn in some]
        news = [(one.at, turn.event) for one, some in self._turns_of.items() for turn in some]
        # When each event changed something, or had news on its way.
        self._stirs = sorted(changes + news)

    def is_guess(self, move: RouteMove, wiring: Wiring, turn: Turn) -> bool:
        """It is if another event was astir, unless the move is off or onto this one's link."""
        left, taken = links_moved(move, wiring)
        if left & turn.cuts or taken & (turn.links - turn.cuts):
            return False
        since = move.cause.at - self._pause if self.reasons_for_move(move.at, move.node) else 0
        first, last = (bisect_left(self._stirs, (at,)) for at in (since, move.at + 1))
        return any(self._stirs[place][1] != turn.event for place in range(first, last))

    def _passes_on(self, heard: Stimulus, sent: Stimulus) -> bool:
        return sent.sent_at - heard.at <= self._pause

    def _turns_behind(self, move: RouteMove, wiring: Wiring) -> list[Turn]:
        """A daemon that leaves a dead link does so for that, whatever else it has just heard."""
        cuts = (self._cut_behind(link, move, wiring) for link in sorted(links_moved(move, wiring)[0]))
        return list(dict.fromkeys(filter(None, cuts))) or super()._turns_behind(move, wiring)
