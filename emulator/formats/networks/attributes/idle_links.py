"""The links and nodes of a file that carry nothing."""

import re
from collections.abc import Sequence
from itertools import chain, compress

from emulator.errors import Caveat, InputError, located
from emulator.formats.networks.attributes.circuits import PlacedLink
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.attributes.link_headings import HEADINGS, link_columns
from emulator.formats.networks.attributes.node_attributes import Item
from emulator.formats.networks.attributes.service_dates import holds_service_dates, in_service_by_dates
from emulator.formats.tables import states
from emulator.formats.tables.columns import role_of, stated_meaning
from emulator.formats.text import counted
from emulator.network.draft import Draft
from emulator.network.topology import MAXIMUM_METRIC, UnusedLink

# The attribute of a row that stands under a heading such as `Planned`. No column can be called so.
IN_IDLE_SECTION = " section"


def are_in_service(rows: Sequence[Edge | Item], is_table: bool) -> list[bool]:
    """By every column of states, such as `Admin` and `Oper`, or else by dates and plain remarks.

    The states and dates are then taken out.
    """

    def where(at: int) -> str:
        return rows[at].where

    verdicts, dates, remarked = {}, {}, []
    by_section = [not row.attributes.pop(IN_IDLE_SECTION, "") for row in rows]
    for heading in dict.fromkeys(chain.from_iterable(row.attributes for row in rows)):
        role = role_of(heading, states.HEADINGS)
        cells = [row.attributes.get(heading, "") for row in rows]
        if is_table and holds_service_dates(heading, cells):
            dates[heading] = cells
        # The Topology Zoo's published sizes count its planned links.
        elif role and (is_table or heading != "LinkStatus") and states.holds_states(heading, cells):
            verdicts[heading] = states.in_service(role, heading, cells, where)
        elif is_table and (wording := _idle_wording(heading)):
            remarked.append((wording, cells))
    marks = [by_section, *verdicts.values()]
    if not verdicts:
        marks += [in_service_by_dates(heading, cells, where) for heading, cells in dates.items()]
        marks += [[not wording.fullmatch(cell) for cell in cells] for wording, cells in remarked]
    for heading in {*verdicts, *dates}:
        for row in rows:
            row.attributes.pop(heading, None)
    return list(map(all, zip(*marks, strict=True)))


def _idle_wording(heading: str) -> re.Pattern[str] | None:
    if re.fullmatch(r"(?i)(remark|note|comment)s?", heading) and not stated_meaning(heading):
        return states.PLAINLY_IDLE
    return states.IDLE_NAME if role_of(heading, {"id": HEADINGS["id"]}) else None


def as_unused(edges: list[Edge], typed: bool) -> list[UnusedLink]:
    """Their other cells may be unfinished, and are never read."""
    with located(edges[0].where):
        columns = link_columns(list(dict.fromkeys(key for edge in edges for key in edge.attributes)), typed)
    roles = ("id", "source interface", "target interface")
    headings = [columns[role].heading if role in columns else "" for role in roles]
    return [UnusedLink(edge.source, edge.target, *map(edge.attributes.get, headings)) for edge in edges]


def carrying(placed: list[PlacedLink], draft: Draft) -> list[PlacedLink]:
    """The others are noted in the draft."""
    for link, where in placed:
        if link.reverse_metric and (link.metric == MAXIMUM_METRIC) != (link.reverse_metric == MAXIMUM_METRIC):
            cause = "only one direction is at IS-IS's maximum metric, so the other may or may not be used"
            raise InputError(f"{cause}; give it to both, or list each direction as a one-way link", where)
    reasons = {
        "whose capacity is 0": [one.link.bandwidth == 0 for one in placed],
        "at IS-IS's maximum metric": [one.link.metric == MAXIMUM_METRIC for one in placed],
    }
    for reason, marks in reasons.items():
        idle = [link for link, _ in compress(placed, marks)]
        draft.unused += [
            UnusedLink(one.source, one.target, one.id, one.source_interface, one.target_interface)
            for one in idle
        ]
        ends = [f"{link.source}-{link.target}" for link in idle]
        draft.notes += counted(f"links {reason}, which carry nothing", ends, Caveat)
    return [one for one, *marks in zip(placed, *reasons.values(), strict=True) if not any(marks)]
