"""A story as plain data: a timeline for each event, and its losses by their causes."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import inf, isfinite
from operator import attrgetter, itemgetter
from typing import Any, Final, NamedTuple

from emulator.engine.emulation import Emulation
from emulator.engine.witness import RouteMove, Stimulus, longest_pause
from emulator.network.limits import check_count
from emulator.network.units import NEVER, SECOND
from emulator.record.story.daemon_news import DaemonNews
from emulator.record.story.losses import StoryLosses
from emulator.record.story.news import News, Turn
from emulator.record.story.spells import BLACK_HOLE, LOOP, NO_PATH, STOPGAP, RouteSpell, Wiring, joined
from emulator.record.story.watch import Chapter, StoryWatch
from emulator.scenario.faults.changes import Lift
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.history.spec import CalendarSpec
from emulator.scenario.plan import Plan

# Nodes times endpoints: for a story that is asked for, and for one that the live view tells unasked.
MOST_ROUTES, MOST_ROUTES_UNASKED = 1_000**2, 150**2
# Entries: of one kind in a timeline, and in all of a run's timelines.
MOST_OF_A_KIND, MOST_ENTRIES = 5_000, 50_000
# In the order in which those of one instant are told.
KINDS: Final = ("change", "notice", "route", "cost", STOPGAP, NO_PATH, BLACK_HOLE, LOOP, "message")

# After these, a node may have a path before it has a route.
_GIVING_LINKS = "repair", "restart", "heal", "add_link"

Entry = dict[str, Any]
Story = dict[str, Any]


def wants_story(plan: Plan, asked: bool | None) -> bool:
    """None leaves it to the network's size."""
    routes = len(plan.topology.nodes) * plan.topology.endpoint_count
    if asked:
        advice = "name fewer `topology.endpoints`"
        check_count(routes, MOST_ROUTES, "routes for a story (nodes times endpoints)", advice)
    return routes <= MOST_ROUTES_UNASKED if asked is None else asked


class _Aftermath(NamedTuple):
    """Of one turn: the chapter that it begins, and those into which its reactions or its harm last."""

    turn: Turn
    chapters: list[Chapter]
    spells: list[RouteSpell]


class Narrator:
    """Of the run as far as its latest pause."""

    def __init__(self, watch: StoryWatch, emulation: Emulation) -> None:
        self._watch, self._plan = watch, emulation.plan
        self._names = [node.name for node in self._plan.topology.nodes]
        self._room = MOST_ENTRIES
        self._is_steady = self._plan.reroutes_only_for_events
        self._losses = StoryLosses(watch, emulation.monitor.lost_by_incident)
        # By time: each incident that changed something, and whether it only ended its faults.
        self._changes: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        for index, incident in enumerate(self._plan.incidents):
            for at, change in incident.changes:
                ends = at > incident.at and isinstance(change, Lift)
                self._changes[at][index] = self._changes[at].get(index, True) and ends
        detect_after = self._plan.scenario.detect_after
        patience = detect_after + emulation.slowest_reaction
        seen = watch.chapters, self._changes, detect_after, patience, self._is_steady
        self._news = (
            DaemonNews(*seen, pause=longest_pause(self._plan)) if self._plan.router.is_real else News(*seen)
        )
        self._spells: defaultdict[Turn, list[RouteSpell]] = defaultdict(list)
        self._costly: defaultdict[int, list[RouteSpell]] = defaultdict(list)
        self._lost_in: dict[int, Counter[tuple[int, bool]]] = {}
        for chapter in watch.chapters:
            for spell in joined(chapter.spells, "destinations"):
                for turn in self._turns_behind(spell, chapter):
                    self._spells[turn].append(spell)
                self._lost_in[id(spell)] = self._losses.take(spell)
                for blame in {incident for incident, _ in self._lost_in[id(spell)]}:
                    self._costly[blame].append(spell)

    def whole(self) -> dict[str, Any]:
        stories = [self.story(event) for event in range(len(self._plan.incidents))]
        return {"events": stories, "other_losses": self._losses_of(NOBODY)}

    def story(self, event: int) -> Story:
        incident, has_room = self._plan.incidents[event], self._room > 0
        calendar = self._plan.scenario.calendar
        turns = list(self._aftermaths(event)) if has_room else []
        chapters = list({one.start: one for turn in turns for one in turn.chapters}.values())
        by_kind: dict[str, list[Entry]] = {kind: [] for kind in KINDS}
        counts, routine = Counter[str](), 0

        def tell(entries: Iterable[Entry]) -> None:
            for entry in entries:
                counts[entry["kind"]] += 1
                if counts[entry["kind"]] <= MOST_OF_A_KIND:
                    by_kind[entry["kind"]].append(entry)

        tell(entry for chapter in chapters for entry in self._changes_at(chapter.start))
        for number, aftermath in enumerate(turns):
            reactions, others = self._reactions(aftermath)
            tell(entry | {"turn": number} for entry in reactions)
            routine += others
        tell(self._spells_of(event, turns) if has_room else ())
        timeline = sorted((entry for kind in KINDS for entry in by_kind[kind]), key=itemgetter("at_s"))
        self._room -= len(timeline)
        return {
            "event": event,
            "at_s": incident.at / SECOND,
            **({"time": calendar.time_at(incident.at)} if calendar else {}),
            **self._name_of(event),
            "timeline": timeline,
            "counts": {kind: counts[kind] for kind in KINDS} if has_room else None,
            "routine_messages": routine,
            "is_followed_throughout": has_room and all(one.abandoned_at is None for one in chapters),
            "losses": self._losses_of(event),
            "warnings": list(_shortcomings(chapters, counts, has_room, calendar)),
        }

    def _turns_behind(self, spell: RouteSpell, chapter: Chapter) -> list[Turn]:
        """It began with a change to the network, or a move of one of its nodes. A dead link is its cut's."""
        latest = self._news.turns_at[chapter.start]
        if spell.began_earlier:
            return []
        if spell.start == chapter.start and (cuts := [turn for turn in latest if spell.link in turn.links]):
            return cuts
        moved = (self._news.reasons_for_move(spell.start, node) for node in sorted(spell.nodes))
        turns = [turn for some in moved for turn in some]
        if spell.link and (cut := self._news.latest_cut(spell.link, spell.start)):
            turns.append(cut)
        return list(dict.fromkeys(turns)) or latest

    def _aftermaths(self, event: int) -> Iterator[_Aftermath]:
        chapters, start = self._watch.chapters, attrgetter("start")
        times = sorted({at for at, _ in self._plan.incidents[event].changes} & self._news.turns_at.keys())
        for at in times:
            (turn,) = (one for one in self._news.turns_at[at] if one.event == event)
            spells, again = self._spells[turn], bisect_right(times, at)
            ends = [one.end or NEVER for one in spells if one.kind != NO_PATH]
            until = max([at, *ends, *(move.at for move, _ in turn.moves[-1:])])
            first = bisect_left(chapters, at, key=start)
            last = bisect_left(chapters, min([until, *times[again : again + 1]]), key=start)
            yield _Aftermath(turn, chapters[first : max(last, first + 1)], spells)

    def _spells_of(self, event: int, turns: list[_Aftermath]) -> Iterator[Entry]:
        """The most costly first, and then the longest."""
        numbers = {id(one): number for number, turn in enumerate(turns) for one in turn.spells}
        own = (one for turn in turns for one in turn.spells)
        for spell in sorted(
            {id(one): one for one in (*own, *self._costly[event])}.values(),
            key=lambda one: (-one.lost.total(), one.start - (one.end or NEVER), min(one.nodes)),
        ):
            yield self._spell(spell, event) | {"turn": numbers.get(id(spell))}

    def _changes_at(self, at: int) -> Iterator[Entry]:
        for event, ends in self._changes[at].items():
            yield _entry("change", at, event=event, action=self._name_of(event), ends=ends)

    def _reactions(self, aftermath: _Aftermath) -> tuple[list[Entry], int]:
        """With the number of routine messages. What follows from no turn is told by all that it may be of."""
        turn, chapters, _ = aftermath
        could_be_its = bool(turn.links) or not self._is_steady
        strays = [
            (move, wiring)
            for chapter in chapters
            for move, wiring in chapter.moves
            if could_be_its and not self._news.reasons_for_move(move.at, move.node)
        ]
        moves = sorted([*turn.moves, *strays], key=lambda one: one[0].at)
        notices = dict(turn.notices)
        # If no message can be traced to the news, a node knows once its routes change.
        began = NEVER if turn.messages else min((one.at for one in notices.values()), default=NEVER)
        for move, _ in strays:
            if move.cause.at >= began:
                notices.setdefault(move.node, move.cause)
        is_alone = self._is_steady and len(chapters) == 1
        messages, routine = self._messages(aftermath, [move for move, _ in moves])
        return [
            *(self._notice(one, turn) for one in sorted(notices.values(), key=attrgetter("at", "node"))),
            *(entry for move, wiring in moves for entry in self._move(move, wiring, turn, is_alone)),
            *messages,
        ], routine

    def _messages(self, aftermath: _Aftermath, moves: list[RouteMove]) -> tuple[list[Entry], int]:
        """Those that carried news, and how many others arrived until the routes stood still.

        A router that is a program of its own does not show which is which, so then all are told.
        """
        turn, chapters, spells = aftermath
        ends = (one.end or 0 for one in spells if one.kind != NO_PATH)
        until = max([0, *ends, *(move.at for move in moves[-1:])])
        stimuli = (one for chapter in chapters for one in chapter.stimuli)
        others = [one for one in stimuli if one.how == "message" and not self._news.turns_of(one)]
        news = [*turn.messages, *(one for one in others if one.led_to_change and moves)]
        routine = [one for one in others if one.at <= until and not one.led_to_change]
        is_opaque = not news and any(move.cause.how in ("timer", "other") for move in moves)
        told = sorted(routine if is_opaque else news, key=attrgetter("sent_at", "sender", "node", "at"))
        return [self._message(one, not is_opaque) for one in told], 0 if is_opaque else len(routine)

    def _notice(self, one: Stimulus, turn: Turn) -> Entry:
        entry = _entry("notice", one.at, node=self._names[one.node], **self._cause(one))
        if one.how == "message" and one.link in turn.links and not turn.is_known(one.sender, one.sent_at):
            entry["how"] = "arrival"
        return entry

    def _move(self, move: RouteMove, wiring: Wiring, turn: Turn, is_alone: bool) -> Iterator[Entry]:
        reasons = self._news.reasons_for_move(move.at, move.node)
        # Its timer may have been running already, for earlier news.
        notice = turn.notices.get(move.node)
        waits_from = max(move.cause.at, notice.at if notice and notice.at <= move.at else 0)
        about = {
            "node": self._names[move.node],
            "because": self._cause(move.cause),
            "waited_s": (move.at - waits_from) / SECOND,
            "is_traced": (bool(reasons) or is_alone) and not self._news.is_guess(move, wiring, turn),
            "other_events": sorted({one.event for one in reasons} - {turn.event}),
        }
        alike = defaultdict(list)
        for destination, hops in sorted(move.hops.items()):
            alike[hops].append(destination)
        for hops, destinations in alike.items():
            before, after = ([self._names[wiring.targets[one]] for one in some] for some in hops)
            costs = [move.costs.get(one, (inf, inf))[1] for one in destinations]
            yield _entry(
                "route",
                move.at,
                **about,
                destinations=self._named(destinations),
                before=before,
                after=after,
                links=[wiring.link_ids[one] for one in hops[1]],
                costs=costs if all(map(isfinite, costs)) else None,
            )
        for destination, (old, new) in sorted(move.costs.items()):
            if destination not in move.hops and -inf < old < new < inf:
                yield _entry(
                    "cost", move.at, **about, destination=self._names[destination], before=old, after=new
                )

    def _name_of(self, event: int) -> dict[str, Any]:
        one = self._plan.incidents[event]
        return {"kind": one.kind, "target": one.target, "silent": one.is_silent, "one_way": one.is_one_way}

    def _cause(self, one: Stimulus) -> dict[str, Any]:
        return {
            "how": one.how,
            "link": one.link,
            "from": self._names[one.sender] if one.sender >= 0 else None,
        }

    def _message(self, one: Stimulus, is_news: bool) -> Entry:
        about = {"from": self._names[one.sender], "to": self._names[one.node], "link": one.link}
        return _entry(
            "message", one.sent_at, until_s=one.at / SECOND, **about, type=one.kind, is_news=is_news
        )

    def _spell(self, spell: RouteSpell, event: int) -> Entry:
        end, lost = spell.end, self._lost_in[id(spell)]
        own = Counter({is_early: lost[event, is_early] for is_early in (False, True)})
        entry = _entry(
            spell.kind,
            spell.start,
            until_s=None if end is None else end / SECOND,
            duration_s=None if end is None else (end - spell.start) / SECOND,
            began_earlier=spell.began_earlier,
            went_on=spell.went_on,
            nodes=self._named(spell.nodes),
            destinations=self._named(spell.destinations),
            lost=own[False],
            lost_in_warmup=own[True],
            lost_to_others=spell.lost.total() - own.total(),
        )
        if spell.kind in (LOOP, BLACK_HOLE):
            entry |= {"some_held": spell.has_held, "some_diverted": spell.has_diverted}
        if spell.kind == STOPGAP:
            entry |= {"way": spell.way, "by": None if spell.by is None else self._names[spell.by]}
        elif spell.kind == LOOP:
            entry["steps"] = sorted([self._names[near], self._names[far]] for near, far in spell.steps)
            entry["has_path"] = not spell.is_hopeless
        elif spell.kind == BLACK_HOLE:
            entry["dead_link"] = spell.link
            entry["awaits_route"] = not spell.link and self._is_mended_at(spell.start, event)
        return entry

    def _is_mended_at(self, at: int, event: int) -> bool:
        """By this event if it changed anything then, and otherwise by all that did."""
        mends = {
            index: ends or self._plan.incidents[index].kind in _GIVING_LINKS
            for index, ends in self._changes.get(at, {}).items()
        }
        return mends.get(event, bool(mends) and all(mends.values()))

    def _losses_of(self, event: int) -> list[dict[str, Any]]:
        causes = sorted(self._losses.by_cause[event].items(), key=lambda item: (-item[1].total(), item[0]))
        return [
            {
                "cause": cause,
                "lost": lost[False],
                "lost_in_warmup": lost[True],
                "places": [
                    {"node": self._names[node], "link": link, "packets": packets}
                    for (node, link), packets in self._losses.places[event, cause].most_common()
                ],
            }
            for cause, lost in causes
        ]

    def _named(self, nodes: Iterable[int]) -> list[str]:
        return [self._names[node] for node in sorted(nodes)]


def _entry(kind: str, at: int, **details: object) -> Entry:
    return {"at_s": at / SECOND, "kind": kind, **details}


def _shortcomings(
    chapters: list[Chapter], counts: Counter[str], has_room: bool, calendar: CalendarSpec | None
) -> Iterator[str]:
    if not has_room:
        yield f"this timeline is left out, as those before it reach the limit of {MOST_ENTRIES:,} entries"
    for kind, count in counts.items():
        if count > MOST_OF_A_KIND:
            which = "most harmful" if kind in (LOOP, BLACK_HOLE, NO_PATH, STOPGAP) else "first"
            yield f"of {count:,} entries of the kind `{kind}`, only the {which} {MOST_OF_A_KIND:,} are listed"
    if stops := [one.abandoned_at for one in chapters if one.abandoned_at is not None]:
        first = calendar.time_at(stops[0]).replace("T", " ") if calendar else f"{stops[0] / SECOND:g} s"
        yield (
            f"routes are not followed from {first} to the next change"
            + f", nor {len(stops) - 1:,} times after that" * (len(stops) > 1)
            + ", as the work reached its limit; losses in that time are counted, but not traced to a loop or "
            "black hole"
        )
