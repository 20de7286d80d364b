"""Follows a run's witness from pause to pause, and puts each lost packet down to a cause."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import merge
from math import inf
from operator import itemgetter
from typing import Any, Final, NamedTuple

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.engine.measures.losses.sites import Account, accounts_of
from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.seams import Observer, Skip
from emulator.engine.witness import RouteMove, RouteWitness, Sidestep, Stimulus
from emulator.network.packet import AQM, DELIVERED, FATES, LINK_LOSS, QUEUE_FULL
from emulator.network.units import MS, NEVER
from emulator.record.story.spells import BLACK_HOLE, STOPGAP, RouteSpell, SpellFinder, Wiring
from emulator.scenario.faults.changes import NodeRestart

IN_TRANSIT: Final = "in transit"
_OF_A_PLACE = {FATES[fate] for fate in (QUEUE_FULL, AQM, LINK_LOSS)}
# In routes read: after each change to the network, and in a whole run.
MOST_WORK_A_CHANGE, MOST_WORK = 10_000_000, 100_000_000
_WORK_OF_A_MOVE, _WORK_OF_A_SPELL = 20, 100
# A next hop can move with no event, as by the clock. So all are read now and then, less often as time passes.
_FIRST_SWEEP, _SWEEP_GROWTH = 10 * MS, 20


class _Drop(NamedTuple):
    at: int
    destination: int
    fate: int
    place: int
    sent_at: int
    weight: int
    account: Account


@dataclass
class Chapter:
    """From one instant at which the plan changed something to the next."""

    start: int
    # By event, the ids of those that it touched; and those that then stopped carrying data.
    links: dict[int, set[str]]
    cuts: set[str]
    stimuli: list[Stimulus] = field(default_factory=list)
    # Each with the wiring that its channels' indexes refer to.
    moves: list[tuple[RouteMove, Wiring]] = field(default_factory=list)
    spells: list[RouteSpell] = field(default_factory=list)
    # When it became too much work to follow.
    abandoned_at: int | None = None


class StoryWatch(Observer):
    """It follows the routes from the first change on or, if it is `tireless`, from 0 and with no limit."""

    def __init__(self, emulation: Emulation, witness: RouteWitness, tireless: bool = False) -> None:
        self.chapters: list[Chapter] = []
        # Real packets, by their account, whether they were sent in the warm-up, and the cause.
        self.lost: Counter[tuple[Account, bool, str]] = Counter()
        # At queues and on lossy links: by account, cause, node and link. A node's own queue has no link.
        self.lost_at: Counter[tuple[Account, str, int, str | None]] = Counter()
        self.reads_packets = witness.follows_packets = not tireless
        self._emulation, self._network, self._witness = emulation, emulation.network, witness
        self._is_tireless = tireless
        self._finder: SpellFinder | None = None
        self._wiring = Wiring([], [], [], [])
        self._next_sweep, self._most_work, self._stretch = NEVER, 0.0, 0
        self._shared_call = emulation.shared_state.next_call

    def next_pause(self) -> int:
        return self._next_sweep

    def on_skip(self, skip: Skip) -> None:
        """Routes stand still in skipped time."""
        ended = skip.outcomes
        chosen = (ended.fate != DELIVERED) & (ended.weight > 0)
        starts = np.full_like(ended.fate, self._network.now - skip.length)
        columns = starts, ended.destination, ended.fate, ended.place, ended.sent_at, ended.weight, ended.blame
        for drop in self._drops(np.column_stack(columns)[chosen]):
            self._blame(drop)

    def on_pause(self, ended: list[PacketRecord], changed: bool) -> None:
        network, now, end = self._network, self._network.now, self._emulation.plan.scenario.duration
        rows = [
            (one.at, (p := one.packet).destination, one.fate, one.place, p.sent_at, p.weight, one.blame)
            for one in ended
            if one.fate != DELIVERED
        ]
        drops = self._drops(np.array(rows, np.int64)) if rows else []
        self._stretch = self._emulation.monitor.lost_by_incident.stretch
        for drop in drops if changed else ():
            if drop.at >= now:
                self._count(drop, IN_TRANSIT)
        self._play(sorted(drop for drop in drops if drop.at < now or not changed))
        if now > end:
            return
        before = self._wiring
        if changed or now == 0 or network.schedule.moves:
            self._wiring = before if (wiring := Wiring.of(network)) == before else wiring
        if changed or (now == 0 and self._is_tireless):
            self._begin_chapter(before if now else self._wiring)
        if self._finder:
            self._look(self._finder, changed or self._wiring is not before)
        self._shared_call = self._emulation.shared_state.next_call
        if now == end:
            self._witness.is_on, self._next_sweep = False, NEVER

    def _begin_chapter(self, wiring_before: Wiring) -> None:
        witness, now = self._witness, self._network.now
        # A message's parent was handled before it, so one pass finds all that an alarm has set off.
        for one in self.chapters[-1].stimuli if self.chapters else ():
            if one.parent:
                one.follows_alarm = one.parent.is_alarm or one.parent.follows_alarm
        ids, works = self._wiring.link_ids, self._wiring.carry_data
        touched = {
            event: {ids[2 * link] for link in links}
            for event, links in self._emulation.faults.touched.items()
        }
        cuts = {ids[one] for one, worked in enumerate(wiring_before.carry_data) if worked and not works[one]}
        self.chapters.append(Chapter(now, touched, cuts))
        witness.changed_at, self._next_sweep = now, NEVER
        self._most_work = inf if self._is_tireless else min(witness.work + MOST_WORK_A_CHANGE, MOST_WORK)
        if witness.work >= self._most_work:
            self._abandon()
        elif not self._finder:
            # A link that has only just been added may already be a next hop.
            known = len(wiring_before.targets)
            both: Iterable[tuple[Any, Any]] = zip(wiring_before, self._wiring, strict=True)
            hops, stopgaps = witness.wake(now)
            wiring_before = Wiring._make([*old, *new[known:]] for old, new in both)
            stubs = [node.index for node in self._network.nodes if not node.relays]
            self._finder = SpellFinder(hops, stopgaps, wiring_before, stubs, now)
            changes = (
                change for one in self._emulation.plan.incidents for at, change in one.changes if at == now
            )
            restarted = {change.node for change in changes if isinstance(change, NodeRestart)}
            for spell in self._finder.found:
                spell.began_earlier &= not (spell.kind in (BLACK_HOLE, STOPGAP) and spell.nodes <= restarted)

    def _look(self, finder: SpellFinder, is_changed: bool) -> None:
        now = self._network.now
        is_due = now >= self._next_sweep or now == self.chapters[-1].start
        if finder.wiring is not self._wiring:
            finder.rewire(self._wiring, now)
        self._witness.look(now, is_thorough=is_changed or is_due or now >= self._shared_call)
        self._play([])
        if is_due:
            self._next_sweep = now + max((now - self.chapters[-1].start) // _SWEEP_GROWTH, _FIRST_SWEEP)
            if self._witness.work > self._most_work:
                self._abandon()

    def _abandon(self) -> None:
        self.chapters[-1].abandoned_at = now = self._network.now
        if self._finder:
            self._finder.abandon(now)
        self._finder, self._witness.is_on, self._next_sweep = None, False, NEVER

    def _play(self, drops: list[_Drop]) -> None:
        """The witness's moves and these drops, in the order of time."""
        witness, finder = self._witness, self._finder
        moves = [
            move
            for _, move in sorted(witness.moves.items())
            if move.hops or move.stopgaps or (move.costs and not self._is_tireless)
        ]
        steps = sorted(witness.sidesteps, key=itemgetter(0))
        in_order: Iterable[RouteMove | Sidestep | _Drop] = merge(moves, steps, drops, key=itemgetter(0))
        for one in in_order:
            if isinstance(one, _Drop):
                self._blame(one)
            elif isinstance(one, Sidestep):
                if finder:
                    finder.note(one)
            elif finder:
                finder.move(one)
                witness.work += _WORK_OF_A_MOVE + len(one.hops)
                if self._network.nodes[one.node].running or one.at < self._network.now:
                    self.chapters[-1].moves.append((one, finder.wiring))
        if finder:
            chapter = self.chapters[-1]
            chapter.stimuli += witness.stimuli if self.reads_packets else ()
            chapter.spells += finder.found
            witness.work += _WORK_OF_A_SPELL * len(finder.found)
            finder.found = []
        witness.moves, witness.stimuli, witness.sidesteps = {}, [], []

    def _drops(self, rows: np.ndarray) -> list[_Drop]:
        """Since the last pause. Each row has a drop's fields, with the incident on its record last."""
        accounts = accounts_of(rows[:, 2], rows[:, 3], rows[:, 6], self._stretch)
        return list(map(_Drop, *rows.T[:6].tolist(), accounts))

    def _blame(self, drop: _Drop) -> None:
        finder = self._finder
        spell = (
            finder.culprit(drop.destination, drop.fate, drop.place, drop.sent_at, drop.at) if finder else None
        )
        self._count(drop, spell.kind if spell else FATES[drop.fate], spell)

    def _count(self, drop: _Drop, cause: str, spell: RouteSpell | None = None) -> None:
        is_early = drop.sent_at < self._emulation.plan.scenario.warmup
        self.lost[drop.account, is_early, cause] += drop.weight
        if spell:
            spell.lost[drop.account, is_early] += drop.weight
        elif cause in _OF_A_PLACE:
            channel = self._network.channel_list[~drop.place] if drop.place < 0 else None
            node, link = (channel.source, channel.link.id) if channel else (drop.place, None)
            self.lost_at[drop.account, cause, node, link] += drop.weight
