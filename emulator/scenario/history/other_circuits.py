"""Circuits and risk groups that a row of an outage log names beside its own, in cells that fail nothing."""

from collections.abc import Iterable
from functools import cache

from emulator.errors import Caveat, quoted
from emulator.formats.history.outages.log import Report
from emulator.formats.mentions import Mentions
from emulator.formats.tables.columns import settled_by
from emulator.formats.tables.unknown_columns import could_change, has_word
from emulator.network.names import likeness
from emulator.scenario.history.outage_ports import FailingPart
from emulator.scenario.names import NetworkNames

# A shorter number is as likely a count, a priority or a year.
_DIGITS_OF_AN_ID = 5
_OF_CIRCUITS = "also affected impacted related circuit circuits link links"


def other_circuits(
    rows: Iterable[tuple[Report, tuple[FailingPart, ...]]], network: NetworkNames, log_name: str
) -> list[Caveat]:
    """Refuses a cell that is nothing but their ids, and warns of prose."""
    circuits: dict[str, tuple[str, int, int | None]] = {}
    for index, link in enumerate(network.links):
        circuits |= {likeness(one.id): (one.id, index, at) for at, one in enumerate(link.members) if one.id}
        circuits |= {likeness(name): (name, index, None) for name in (link.id, link.reverse_id) if name}
    within, mentioning = cache(Mentions(circuits).within), dict[str, str]()

    def is_own(part: FailingPart, index: int, member: int | None) -> bool:
        if part.member:
            return part.member[0] == index and member in (None, part.member[1])
        if part.verb == "crash":
            return part.key in (network.links[index].source, network.links[index].target)
        return any(link == index for link, _ in network.members(part.name))

    for report, parts in rows:
        for heading, text in report.remarks:
            keys, is_list = within(text)
            for key in keys:
                name, index, member = circuits[key]
                is_count = key.isdecimal() and len(key) < _DIGITS_OF_AN_ID
                if is_count and not (is_list and has_word(heading, _OF_CIRCUITS)):
                    continue
                if any(is_own(part, index, member) for part in parts):
                    continue
                if is_list:
                    advice = (
                        "to fail it too, list it in the row's own circuit cell, with `;` between, "
                        f"or pass over the column with {settled_by(heading, 'ignore')}"
                    )
                    raise could_change(heading, f"it names the circuit {name}", advice, report.where)
                mentioning.setdefault(report.where, f"{name} in {quoted(text)}")
    return [
        Caveat(
            f"rows of {log_name} that mention another circuit, which they do not fail: {len(mentioning):,}, "
            f"such as {example}; if it was down too, give it a row"
        )
        for example in list(mentioning.values())[:1]
    ]


def wider_groups(
    rows: Iterable[tuple[Report, tuple[FailingPart, ...]]], network: NetworkNames, log_name: str
) -> list[Caveat]:
    """A risk group's name may say where a circuit runs, or that the whole group was cut."""
    groups = {likeness(name): (name, set(group.links)) for name, group in network.risk_groups().items()}
    within, found = cache(Mentions(groups).within), dict[str, str]()
    for report, parts in rows:
        cuts = (part for part in parts if part.verb != "crash" and not part.member)
        failed = {link for part in cuts for link, _ in network.members(part.name)}
        for _, text in report.remarks:
            keys, is_list = within(text)
            # In prose, a name such as `north` or `2` is more likely a plain word.
            for key in (key for key in keys if is_list or not (key.isalpha() or key.isdecimal())):
                name, links = groups[key]
                if links - failed:
                    found.setdefault(report.where, name)
    return [
        Caveat(
            f"rows of {log_name} that name a risk group and fail only a part of it: {len(found):,}, "
            f"such as {name}; if all of it was down, name it as the row's circuit"
        )
        for name in list(found.values())[:1]
    ]
