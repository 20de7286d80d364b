"""Cells of a risk group's column that name other circuits, and not a duct."""

from collections import defaultdict
from dataclasses import replace

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.mentions import Mentions
from emulator.network.draft import Draft
from emulator.network.names import likeness


def join_named_circuits(draft: Draft) -> None:
    """A circuit fails with all that name it."""
    links = draft.links
    if not any(link.groups for link in links):
        return
    places = {
        likeness(name): index
        for index, link in enumerate(links)
        for name in (link.id, link.reverse_id, *(member.id for member in link.members))
        if name
    }
    holders, spellings = defaultdict[str, set[int]](set), dict[str, str]()
    for index, link in enumerate(links):
        for name in link.groups:
            holders[spellings.setdefault(likeness(name), name)].add(index)
    mentions = Mentions(places)
    said = {name: mentions.within(name) for name in holders}
    naming = {(own, places[key]) for name in holders for key in said[name].keys for own in holders[name]}
    # Ducts are often numbered as links are, so numbers mean circuits only if all name each other.
    are_mutual = all(own != other and (other, own) in naming for own, other in naming)
    joined: dict[frozenset[int], str] = {}
    replaced = set[str]()
    for name, (keys, is_list) in said.items():
        others = [key for key in keys if places[key] not in holders[name]]
        if not (worded := [key for key in others if not key.isdecimal()]) and not (is_list and are_mutual):
            if others and is_list and len(holders[name]) == 1:
                cause = f"{quoted(name)} is taken as a risk group of one link, and not as a circuit's id"
                draft.notes.append(Caveat(f"{cause}; give the links that fail together one group's name"))
        elif not is_list:
            raise InputError(
                f"cannot tell whether the risk group {quoted(name)} fails with the circuit "
                f"{links[places[worded[0]]].id}; write only that id, or give both the name of one group"
            )
        elif others:
            joined.setdefault(frozenset(holders[name] | {places[key] for key in keys}), name)
            replaced.add(likeness(name))
    if joined:
        groups = [[name for name in link.groups if likeness(name) not in replaced] for link in links]
        for members, name in joined.items():
            for index in members:
                groups[index].append(name)
        draft.links = [replace(link, groups=tuple(own)) for link, own in zip(links, groups, strict=True)]
        draft.notes.append(f"risk groups of circuits that name another, and fail with it: {len(joined):,}")
