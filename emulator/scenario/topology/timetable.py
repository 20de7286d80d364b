"""A table of moves, on a network."""

import csv
import io
import math
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from emulator.errors import Caveat, InputError, located
from emulator.formats.history.contact_times import origin_text
from emulator.formats.history.contacts import Move, read_moves
from emulator.formats.writing import as_spreadsheet_text
from emulator.network.draft import LEAST_LATENCY, Draft, DraftLink
from emulator.network.names import check_spelling, likeness
from emulator.network.timetable import Timetable
from emulator.network.topology import Topology
from emulator.network.units import NEVER, SECOND, bit_rate_text, time_text
from emulator.scenario.document import Document
from emulator.scenario.history.spec import CalendarSpec
from emulator.scenario.sources import text_source
from emulator.scenario.topology.source import MovingSource, Reason
from emulator.scenario.topology.spec import LinkSpec, TopologySpec

_KEY = ("topology", "schedule")
Ends = tuple[str, str]
# From each time on, a link's latency. NaN is no contact.
Latencies = dict[int, float]


class TimetableSource(MovingSource):
    """Any other network, or none, with a `schedule`."""

    table_keys = ("schedule",)

    def without_files(self) -> TopologySpec:
        return super().without_files().model_copy(update={"schedule": self.spec.schedule})

    def written(self, topology: Topology) -> dict[str, Any]:
        table = _timetable_text(topology, _table_of(topology))
        return {"notice": time_text(self.spec.notice), **super().written(topology), "schedule": table}

    def check_calendar(self, topology: Topology, calendar: CalendarSpec | None, document: Document) -> None:
        """Dated records set the run's calendar, which a timetable with dates of its own does not follow."""
        if not calendar or (origin := _table_of(topology).origin) is None:
            return
        start = datetime.fromisoformat(calendar.time_at(0))
        if calendar.pace != 1 or abs(start.timestamp() - origin / SECOND) > 0.001:
            raise InputError(
                f"its dates count from {origin_text(origin)} in real time, but the run's calendar "
                f"starts at {calendar.time_at(0)} at a pace of {calendar.pace:g}; "
                "write its times from the start of the run",
                document.where(_KEY),
            )

    def idle_on_links(self, topology: Topology, stated: dict[int, LinkSpec]) -> dict[int, dict[str, Reason]]:
        table, moving = _table_of(topology), topology.moving_links
        scheduled = set(zip(np.array(moving)[table.links].tolist(), table.latencies.tolist(), strict=True))
        idle, reason = {}, ("has its latency from the `schedule`", "leave it out")
        for index in stated.keys() & moving:
            idle[index] = {
                key: reason for key in ("latency", "reverse_latency") if getattr(stated[index], key)
            }
            # Contacts that have no latency take the link's own.
            if (index, stated[index].latency) in scheduled:
                idle[index].pop("latency", None)
        return idle

    @property
    def _takes_new_nodes(self) -> bool:
        return True

    def _add_links(self, draft: Draft, folder: Path, document: Document) -> None:
        super()._add_links(draft, folder, document)
        assert self.spec.schedule
        with document.at(*_KEY):
            self._moves, remarks = read_moves(text_source(self.spec.schedule, folder, document.where(_KEY)))
            draft.notes += remarks
            _add_moving_links(draft, self._moves, self.spec.defaults.latency)

    def _finish(self, topology: Topology) -> Topology:
        return _on_timetable(topology, self._moves)


def _table_of(topology: Topology) -> Timetable:
    assert isinstance(topology.schedule, Timetable)
    return topology.schedule


def _add_moving_links(draft: Draft, moves: list[Move], default_latency: float | None) -> None:
    """Those that the network does not have yet. A node may be named in any letter case."""
    spellings = {name.casefold(): name for name in draft.nodes}
    likenesses = {likeness(name): name for name in draft.nodes}
    linked = {(link.source, link.target) for link in draft.links}
    linked |= {(link.target, link.source) for link in draft.links if not _is_one_way(link, draft)}
    latencies = {(link.target, link.source): link.latency for link in draft.links}
    latencies |= {(link.source, link.target): link.latency for link in draft.links}
    for at, move in enumerate(moves):
        here, there = (
            name if name in draft.nodes else spellings.setdefault(name.casefold(), name) for name in move[1:3]
        )
        with located(move.where):
            for name in (name for name in (here, there) if name not in draft.nodes):
                check_spelling(name, likenesses)
        latency = latencies.get((here, there)) if move.latency is None else move.latency
        if (latency := default_latency if latency is None else latency) is None:
            advice = "give the table a column of `latency`, or set `topology.defaults.latency`"
            raise InputError(f"the contact has no latency; {advice}", move.where)
        moves[at] = move._replace(source=here, target=there, latency=latency)
        if (here, there) not in linked and (draft.directed or (there, here) not in linked):
            linked.add((here, there))
            draft.add_link(DraftLink(here, there, latency=LEAST_LATENCY))
    if any(move.bandwidth for move in moves):
        by_ends = _by_ends(moves)
        draft.links = [_with_bandwidths(link, by_ends, _is_one_way(link, draft)) for link in draft.links]


def _is_one_way(link: DraftLink, draft: Draft) -> bool:
    return draft.directed if link.one_way is None else link.one_way


def _by_ends(moves: list[Move]) -> dict[Ends, list[Move]]:
    by_ends = defaultdict(list)
    for move in moves:
        by_ends[move.source, move.target].append(move)
    return dict(by_ends)


def _with_bandwidths(link: DraftLink, by_ends: dict[Ends, list[Move]], is_one_way: bool) -> DraftLink:
    """Rows in one direction alone give the rate of both."""
    out, back = (by_ends.get(ends, []) for ends in ((link.source, link.target), (link.target, link.source)))
    rate = _one_rate(out or back, link.bandwidth)
    rate_back = None if is_one_way else _one_rate(back or out, link.reverse_bandwidth or link.bandwidth)
    return replace(link, bandwidth=rate, reverse_bandwidth=None if rate_back == rate else rate_back)


def _one_rate(moves: list[Move], own: float | None) -> float | None:
    for move in moves:
        own = own or move.bandwidth
        if own and move.bandwidth and move.bandwidth != own:
            raise InputError(
                f"the contact has {bit_rate_text(move.bandwidth)}, but the link has {bit_rate_text(own)}; "
                "a link has one bandwidth each way, which only a `degrade` event changes",
                move.where,
            )
    return own


def _on_timetable(topology: Topology, moves: list[Move]) -> Topology:
    """A row moves every link between its two nodes, unless each direction has links and rows of its own."""
    if all(math.isnan(_latency(move)) for move in moves):
        raise InputError("no row of the schedule has a latency")
    by_ends, links = _by_ends(moves), list(topology.links)
    named = [(topology.nodes[link.source].name, topology.nodes[link.target].name) for link in links]
    two_way = {frozenset(ends) for ends, link in zip(named, links, strict=True) if not link.one_way}
    directions, table, lopsided = set(named), [], []
    targets: list[int] = []
    slides = []
    for index, (here, there) in enumerate(named):
        out, back = by_ends.get((here, there), []), by_ends.get((there, here), [])
        is_apart = out and (there, here) in directions and frozenset((here, there)) not in two_way
        if not (own := out if is_apart else out + back):
            continue
        slides.append(all(move.end in (None, move.time) for move in own))
        rows = _sliding(own) if slides[-1] else _in_contacts(own)
        if out and back and not (is_apart or slides[-1]) and _changes(out) != _changes(back):
            lopsided.append(links[index].id)
        table += [(len(targets), *row) for row in sorted(({0: math.nan} | rows).items())]
        targets.append(links[index].target)
        links[index] = replace(links[index], moves=True, reverse_latency=None)
    if lopsided:
        what = "links whose two directions have different contacts, and are up both ways in any"
        advice = "`directed: true` keeps the directions apart"
        topology.notes.append(Caveat(f"{what}: {len(lopsided):,}, such as {lopsided[0]}; {advice}"))
    numbers, times, latencies = map(np.array, zip(*table, strict=True))
    latencies = latencies.clip(min=LEAST_LATENCY)
    schedule = Timetable(np.array(targets), numbers, times, latencies, np.array(slides), moves[0].origin)
    return replace(topology, links=links).on_schedule(schedule)


def _latency(move: Move) -> float:
    assert move.latency is not None
    return move.latency


def _sliding(moves: list[Move]) -> Latencies:
    rows: Latencies = {}
    for move in (move for move in moves if move.end is None):
        known, latency = rows.get(move.time, math.nan), _latency(move)
        if not (math.isnan(known) or math.isnan(latency) or known == latency):
            raise InputError("this link already has another latency at that time", move.where)
        # A contact that begins as the last one ends goes on without a break.
        rows[move.time] = known if math.isnan(latency) else latency
    return rows


def _in_contacts(moves: list[Move]) -> Latencies:
    """Contacts that overlap are one, and so are those that adjoin with the same latency."""
    rows: Latencies = {}
    last, until = None, -1
    for move in sorted((move for move in moves if move.end != move.time), key=attrgetter("time")):
        is_same = last is not None and str(last.latency) == str(move.latency)
        if last and move.time < until and not is_same:
            advice = "; `directed: true` gives each direction its own" * (move.source != last.source)
            raise InputError(
                f"the contact overlaps the one at {last.where}, which has another latency{advice}", move.where
            )
        if move.time > until or not is_same:
            rows[move.time] = _latency(move)
        elif (move.end or NEVER) > until:
            del rows[until]
        else:
            continue
        last, until = move, move.end or NEVER
        rows[until] = math.nan
    rows.pop(NEVER, None)
    return rows


def _changes(moves: list[Move]) -> list[int]:
    return sorted(_in_contacts(moves))


def _timetable_text(topology: Topology, table: Timetable) -> str:
    names = [as_spreadsheet_text(node.name) for node in topology.nodes]
    ends = [(names[link.source], names[link.target]) for link in topology.links if link.moves]
    times, links = table.times.tolist(), table.links.tolist()
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["time_ns", "from", "to", "latency_ns", "end_ns"])
    for row, (time, link, ns) in enumerate(zip(times, links, table.latencies.tolist(), strict=True)):
        has_end = not table.slides[link] and links[row + 1 : row + 2] == [link]
        latency = "down" if math.isnan(ns) else f"{ns:.4f}"
        writer.writerow((time, *ends[link], latency, times[row + 1] if has_end else ""))
    return text.getvalue()
