"""How the news of each change spread: who first knew, which messages carried it, and which routes followed.

Changes overlap, so a reaction is not put down to the latest. News starts where a node is told of a change,
or moves a route off or onto its link, and goes on with whatever that node then sends.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

from emulator.engine.witness import RouteMove, Stimulus
from emulator.record.story.spells import Wiring
from emulator.record.story.watch import Chapter

_AT = attrgetter("at")
_TOLD = "signal", "metric", "map"


@dataclass(eq=False)
class Turn:
    """What one event did at one instant, and what followed from it."""

    event: int
    at: int
    # The ids of those that it touched, and of those among them that it stopped from carrying data.
    links: set[str]
    cuts: set[str]
    # By node: the first that it learned, and its signal or new metric.
    notices: dict[int, Stimulus] = field(default_factory=dict)
    told: dict[int, Stimulus] = field(default_factory=dict)
    messages: list[Stimulus] = field(default_factory=list)
    moves: list[tuple[RouteMove, Wiring]] = field(default_factory=list)

    def is_known(self, node: int, at: int) -> bool:
        return node in self.notices and self.notices[node].at <= at


class News:
    """`patience` is the longest that a router can take to notice. A `steady` one moves only for events."""

    def __init__(
        self,
        chapters: list[Chapter],
        events_at: Mapping[int, Iterable[int]],
        detect_after: int,
        patience: int,
        steady: bool,
    ) -> None:
        self._patience, self._is_steady = patience, steady
        self.turns_at = {
            one.start: [
                Turn(event, one.start, links := one.links.get(event, set()), links & one.cuts)
                for event in events_at[one.start]
            ]
            for one in chapters
        }
        self._on_link: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn in (one for some in self.turns_at.values() for one in some):
            for link in turn.links:
                self._on_link[link].append(turn)
        self._turns_of: dict[Stimulus, list[Turn]] = {}
        self._heard: defaultdict[int, list[Stimulus]] = defaultdict(list)
        self._sent: defaultdict[Stimulus, list[Stimulus]] = defaultdict(list)
        # By the time and node of a move.
        self._reasons: dict[tuple[int, int], list[Turn]] = {}

        stimuli = [one for chapter in chapters for one in chapter.stimuli]
        for one in stimuli:
            if one.parent:
                self._sent[one.parent].append(one)
        told = [(one, self._take_as_told(one, detect_after)) for one in stimuli if one.how in _TOLD]
        causes = dict.fromkeys([*self._sent, *(move.cause for one in chapters for move, _ in one.moves)])
        told += [(one, self._silenced(one.link, one.at)) for one in causes if one.how == "timer" and one.link]
        for one, turns in told:
            self._spread(one, turns)
        for chapter in chapters:
            for move, wiring in chapter.moves:
                if move.cause not in self._turns_of:
                    self._look_for_start(move, wiring, chapter.start)
        for move, wiring in (one for chapter in chapters for one in chapter.moves):
            turns = self._turns_behind(move, wiring)
            self._reasons[move.at, move.node] = turns
            for turn in turns:
                turn.moves.append((move, wiring))

    def is_guess(self, move: RouteMove, wiring: Wiring, turn: Turn) -> bool:
        """Whether the move may as well be another event's doing. None is, where causes are seen."""
        return False

    def turns_of(self, one: Stimulus | None) -> list[Turn]:
        return self._turns_of.get(one, []) if one else []

    def reasons_for_move(self, at: int, node: int) -> list[Turn]:
        return self._reasons.get((at, node), [])

    def latest_cut(self, link: str, at: int) -> Turn | None:
        turns = self._on_link.get(link, [])
        past = reversed(range(bisect_right(turns, at, key=_AT)))
        return next((turns[place] for place in past if link in turns[place].cuts), None)

    def _silenced(self, link: str, at: int) -> list[Turn]:
        """A lossy link can fall silent too, long after its last cut."""
        cut = self.latest_cut(link, at)
        return [cut] if cut and at <= cut.at + 2 * self._patience else []

    def _take_as_told(self, one: Stimulus, detect_after: int) -> list[Turn]:
        changed_at = one.at - detect_after * (one.how != "metric")
        turns = [
            turn
            for turn in self.turns_at.get(changed_at, ())
            if one.link in turn.links or (one.how == "map" and turn.links)
        ]
        for turn in turns:
            turn.told.setdefault(one.node, one)
        return turns

    def _spread(self, start: Stimulus, first_turns: list[Turn]) -> None:
        waiting = [(start, first_turns)] if first_turns else []
        while waiting:
            one, turns = waiting.pop()
            if one in self._turns_of:
                continue
            self._turns_of[one] = turns
            insort(self._heard[one.node], one, key=_AT)
            for turn in turns:
                if not turn.is_known(one.node, one.at):
                    turn.notices[one.node] = one
                if one.how == "message":
                    turn.messages.append(one)
            for sent in self._sent.get(one, ()):
                waiting.append((sent, self._latest(turns, one.node, sent.sent_at, attrgetter("told"))))

    def _look_for_start(self, move: RouteMove, wiring: Wiring, latest_change: int) -> None:
        if turn := self._turn_noticed(move, wiring, latest_change):
            # A handshake on a mended link comes well before the routes that use it.
            since = takewhile(lambda one: one.at >= turn.at, _chain(move.cause))
            crossings = [one for one in since if one.link in turn.links]
            self._spread(crossings[-1] if crossings else move.cause, [turn])
        elif self._is_steady and move.cause.how == "message":
            # What a timer sends, such as a whole table, passes on the latest that its node has heard.
            first = [one for one in _chain(move.cause) if one.how == "message"][-1]
            heard = self._heard[first.sender]
            count = bisect_right(heard, first.sent_at, key=_AT)
            if count and self._passes_on(heard[count - 1], first):
                self._spread(first, self._turns_of[heard[count - 1]])

    def _passes_on(self, heard: Stimulus, sent: Stimulus) -> bool:
        return True

    def _turn_noticed(self, move: RouteMove, wiring: Wiring, latest_change: int) -> Turn | None:
        """A router that follows load moves other routes all the time, which is no sign of having noticed."""
        left, taken = links_moved(move, wiring)
        cuts = [turn for link in sorted(left) if (turn := self._cut_behind(link, move, wiring))]
        latest = (next(self._recent_turns(link, move.at), None) for link in sorted(left | taken))
        others = [turn for turn in latest if turn and (turn.at == latest_change or self._is_open(turn, move))]
        turn = max(cuts or others, key=_AT, default=None)
        if turn and not self._is_steady and (told := turn.told.get(move.node)):
            return turn if move.at < told.at and not told.led_to_change else None
        return turn

    def _is_open(self, turn: Turn, move: RouteMove) -> bool:
        """Whether a move on its link can still be its doing, though other changes have come since."""
        is_unknown = not turn.is_known(move.node, move.at)
        if not self._is_steady:
            return is_unknown
        # A handshake may take two timers, and a lossy link can miss its hellos at any time.
        return move.at <= turn.at + 2 * self._patience or (is_unknown and move.cause.how == "timer")

    def _cut_behind(self, link: str, move: RouteMove, wiring: Wiring) -> Turn | None:
        """Of a link that a route has left. A timer can still run out just after the repair."""
        had = {one for before, _ in move.shifts() for one in before}
        if any(wiring.link_ids[one] == link and not wiring.carry_data[one] for one in had):
            return self.latest_cut(link, move.at)
        cut = next((turn for turn in self._recent_turns(link, move.at) if link in turn.cuts), None)
        return cut if cut and move.cause.how == "timer" and not cut.is_known(move.node, move.at) else None

    def _recent_turns(self, link: str, at: int) -> Iterator[Turn]:
        """From the latest back, as far as a router could still be reacting."""
        turns = self._on_link.get(link, [])
        for place in reversed(range(bisect_right(turns, at, key=_AT))):
            yield turns[place]
            if turns[place].at < at - self._patience:
                return

    def _turns_behind(self, move: RouteMove, wiring: Wiring) -> list[Turn]:
        """A router that waits before it acts, as for SPF, also acts on all that it hears meanwhile."""
        turns, heard = self.turns_of(move.cause), self._heard[move.node]
        if move.at > move.cause.at:
            since = heard[bisect_left(heard, move.cause.at, key=_AT) : bisect_right(heard, move.at, key=_AT)]
            waited_on = dict.fromkeys(turn for one in since for turn in self._turns_of[one])
            turns = self._latest(waited_on, move.node, move.at, attrgetter("notices"))
            # The first word of one link's cut says all, so a node that had it before has acted on it.
            stale = [
                one for one in turns if len(one.cuts) == 1 and one.is_known(move.node, move.cause.at - 1)
            ]
            turns = [turn for turn in turns if turn not in stale] or turns
        moved = set.union(*links_moved(move, wiring)) if len(turns) > 1 else set()
        return [turn for turn in turns if turn.links & moved] or turns

    def _latest(
        self, turns: Iterable[Turn], node: int, at: int, learned: Callable[[Turn], dict[int, Stimulus]]
    ) -> list[Turn]:
        """Old news of a link still goes round, but a node that has `learned` newer acts on that."""

        def successor(turn: Turn) -> Turn:
            for later in takewhile(lambda one: one.at > turn.at, self._recent_turns(min(turn.links), at)):
                if later.links >= turn.links and (news := learned(later).get(node)) and news.at <= at:
                    return later
            return turn

        return list(dict.fromkeys(map(successor, turns)))


def _chain(one: Stimulus | None) -> Iterator[Stimulus]:
    """Back to what started it."""
    while one:
        yield one
        one = one.parent


def links_moved(move: RouteMove, wiring: Wiring) -> tuple[set[str], set[str]]:
    """Those that some route has left, and those that one has taken."""
    changes = list(move.shifts())
    left = {wiring.link_ids[one] for before, after in changes for one in before if one not in after}
    return left, {wiring.link_ids[one] for before, after in changes for one in after if one not in before}
