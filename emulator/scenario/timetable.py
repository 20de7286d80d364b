"""A table of moves, on a network."""

import csv
import io
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from emulator.errors import InputError, located
from emulator.formats.history.contacts import Move
from emulator.formats.writing import as_spreadsheet_text
from emulator.network.draft import LEAST_LATENCY, Draft, DraftLink
from emulator.network.names import check_spelling, likeness
from emulator.network.timetable import Timetable
from emulator.network.topology import Topology


def add_moving_links(draft: Draft, moves: list[Move]) -> None:
    """Those that the network does not have yet. A node may be named in any letter case."""
    spellings = {name.casefold(): name for name in draft.nodes}
    likenesses = {likeness(name): name for name in draft.nodes}
    linked = {frozenset((link.source, link.target)) for link in draft.links}
    for at, move in enumerate(moves):
        here, there = (
            name if name in draft.nodes else spellings.setdefault(name.casefold(), name) for name in move[1:3]
        )
        with located(move.where):
            for name in (name for name in (here, there) if name not in draft.nodes):
                check_spelling(name, likenesses)
        moves[at] = move._replace(source=here, target=there)
        if (pair := frozenset((here, there))) not in linked:
            linked.add(pair)
            draft.add_link(DraftLink(here, there, latency=LEAST_LATENCY))


def on_timetable(topology: Topology, moves: list[Move]) -> Topology:
    """A row moves every link between its two nodes."""
    by_pair: defaultdict[frozenset[str], dict[int, float]] = defaultdict(dict)
    for time, here, there, latency, where in moves:
        rows = by_pair[frozenset((here, there))]
        known = rows.get(time, math.nan)
        if not (math.isnan(known) or math.isnan(latency) or known == latency):
            raise InputError("this link already has another latency at that time", where)
        # A contact that begins as the last one ends goes on without a break.
        rows[time] = known if math.isnan(latency) else latency
    if all(math.isnan(move.latency) for move in moves):
        raise InputError("no row of the schedule has a latency")
    targets: list[int] = []
    links, table = list(topology.links), []
    for index, link in enumerate(links):
        if rows := by_pair.get(frozenset(topology.nodes[end].name for end in (link.source, link.target)), {}):
            table += [(len(targets), *row) for row in sorted(({0: math.nan} | rows).items())]
            targets.append(link.target)
            links[index] = replace(link, moves=True, reverse_latency=None)
    numbers, times, latencies = map(np.array, zip(*table, strict=True))
    schedule = Timetable(np.array(targets), numbers, times, latencies.clip(min=LEAST_LATENCY))
    follower, moving = schedule.follow(0), (index for index, link in enumerate(links) if link.moves)
    for index, is_up, latency in zip(
        moving, follower.contacts(0).is_up, follower.trends(0).latencies, strict=True
    ):
        links[index] = replace(links[index], in_contact=bool(is_up), latency=round(latency))
    return replace(topology, links=links, schedule=schedule)


def timetable_text(topology: Topology, table: Timetable) -> str:
    names = [as_spreadsheet_text(node.name) for node in topology.nodes]
    ends = [(names[link.source], names[link.target]) for link in topology.links if link.moves]
    rows = zip(table.times.tolist(), table.links.tolist(), table.latencies.tolist(), strict=True)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["time_ns", "from", "to", "latency_ns"])
    writer.writerows(
        (time, *ends[link], "down" if math.isnan(ns) else f"{ns:.4f}") for time, link, ns in rows
    )
    return text.getvalue()
