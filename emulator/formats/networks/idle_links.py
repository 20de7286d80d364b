"""The links and nodes of a file that carry nothing."""

from collections.abc import Sequence
from typing import Protocol

from emulator.errors import Caveat, InputError, located
from emulator.formats import states
from emulator.formats.columns import find_columns
from emulator.formats.networks.circuits import PlacedLink
from emulator.formats.networks.link_attributes import Edge
from emulator.formats.networks.link_headings import link_columns
from emulator.formats.networks.service_dates import holds_service_dates, in_service_by_dates
from emulator.network.draft import Draft
from emulator.network.topology import MAXIMUM_METRIC, UnusedLink


class Described(Protocol):
    @property
    def where(self) -> str: ...
    @property
    def attributes(self) -> dict[str, str]: ...


def are_in_service(rows: Sequence[Described], is_table: bool) -> list[bool]:
    """By every column of states, such as `Admin` and `Oper`, or else by dates. Those are then taken out."""

    def where(at: int) -> str:
        return rows[at].where

    verdicts, dates = {}, {}
    for heading in dict.fromkeys(key for row in rows for key in row.attributes):
        role, column = next(iter(find_columns([heading], states.HEADINGS).items()), ("", None))
        cells = [row.attributes.get(heading, "") for row in rows]
        if is_table and holds_service_dates(heading, cells):
            dates[heading] = cells
        # The Topology Zoo's published sizes count its planned links.
        elif column and (is_table or heading != "LinkStatus") and states.holds_states(heading, cells):
            verdicts[heading] = states.in_service(role, column, cells, where)
    if not verdicts:
        verdicts = {heading: in_service_by_dates(heading, cells, where) for heading, cells in dates.items()}
    for heading in {*verdicts, *dates}:
        for row in rows:
            row.attributes.pop(heading, None)
    return list(map(all, zip([True] * len(rows), *verdicts.values(), strict=True)))


def as_unused(edges: list[Edge], typed: bool) -> list[UnusedLink]:
    """Their other cells may be unfinished, and are never read."""
    with located(edges[0].where if edges else ""):
        columns = link_columns(list(dict.fromkeys(key for edge in edges for key in edge.attributes)), typed)
    headings = [
        columns[role].heading if role in columns else ""
        for role in ("id", "source interface", "target interface")
    ]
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
        if idle := [link for (link, _), is_idle in zip(placed, marks, strict=True) if is_idle]:
            draft.unused += [
                UnusedLink(one.source, one.target, one.id, one.source_interface, one.target_interface)
                for one in idle
            ]
            first = f"{idle[0].source}-{idle[0].target}"
            draft.notes.append(Caveat(f"links {reason}, which carry nothing: {len(idle):,}, such as {first}"))
    return [one for one, *marks in zip(placed, *reasons.values(), strict=True) if not any(marks)]
