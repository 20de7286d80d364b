"""Which names of risk groups are lists of several, as the network's other groups show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from emulator.errors import Caveat, InputError, quoted
from emulator.network.draft import Draft
from emulator.network.names import likeness

_BETWEEN = re.compile(r"\s*(?:[/\\&+]|\b(?:and|or|plus)\s)\s*", re.I)
# As in `R&D duct` and `AT&T 7`, but not in a bare `A&B`.
_INITIALS = re.compile(r"\b[A-Z]{1,2}&[A-Z]\b")
_PORT = re.compile(r"[A-Za-z-]* ?\d+(/\d+){2,}|(gi|te|fa|fo|hu|et|ge|xe|port)[a-z-]* ?\d+/\d+", re.I)
_NO_NAME = re.compile(r"yes|true|shared|.*\b(same( \w+)? as|shar(ed|es|ing)( \w+)? with)\b.*")
# What tells the members of a series apart: the 2 of `D2`, or the `East` of `Duct East`.
_SERIAL = re.compile(r"\d+[a-z]?$|(?<=[\W_])[^\W_]+$")


def split_group_lists(draft: Draft) -> None:
    by_part = [link.groups for link in draft.links] + [node.groups for node in draft.nodes.values()]
    names = _GroupNames(name for own in by_part for name in own)
    draft.links = [
        replace(one, groups=names.groups_of(one.groups)) if one.groups else one for one in draft.links
    ]
    for node in draft.nodes.values():
        node.groups = names.groups_of(node.groups)
    draft.notes += names.notes


class _GroupNames:
    """`D1/D2` is two groups if `D2` is named elsewhere too. `notes` tell what was taken so."""

    def __init__(self, names: Iterable[str]) -> None:
        spellings = {likeness(name): name for name in reversed(list(names))}
        lists = {key: parts for key, name in reversed(spellings.items()) if (parts := _parts_of(name))}
        self._plain = spellings.keys() - lists.keys()
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        for key, parts in lists.items():
            for part in parts:
                self._holders[likeness(part)].add(key)
        self._spellings = spellings
        self._split = {key: parts for key, parts in lists.items() if self._is_list(key, parts)}
        self.notes = list(self._notes())

    def groups_of(self, names: Iterable[str]) -> tuple[str, ...]:
        parts = (part for name in names for part in self._split.get(likeness(name), [name]))
        return tuple({likeness(part): part for part in parts}.values())

    def _is_list(self, key: str, parts: list[str]) -> bool:
        keys = list(map(likeness, parts))
        shared = [one for one in keys if one in self._plain or len(self._holders[one]) > 1]
        if not shared:
            return False
        stems, is_known = set(map(_stem, keys)), not self._plain.isdisjoint(keys)
        if self._plain.issuperset(keys) or (len(stems) == 1 and (is_known or "" not in stems)):
            return True
        other = shared[0] if shared[0] in self._plain else min(self._holders[shared[0]] - {key})
        raise InputError(
            f"cannot tell whether the risk group {quoted(self._spellings[key])} is one group or several, as "
            f"{quoted(self._spellings[other])} is named too; write {quoted(';'.join(parts))} for several, "
            f"or {quoted('_'.join(parts))} for one"
        )

    def _notes(self) -> Iterator[str]:
        for key, parts in list(self._split.items())[:1]:
            example = f"{quoted(self._spellings[key])} for {' and '.join(parts)}"
            yield f"names that are taken as several risk groups: {len(self._split):,}, such as {example}"
        for key in list(filter(_NO_NAME.fullmatch, self._spellings))[:1]:
            yield Caveat(
                f"{quoted(self._spellings[key])} is taken as the name of a risk group; "
                "only what has the same name fails together"
            )
        alike: dict[tuple[str, ...], str] = {}
        for name in self.groups_of(reversed(self._spellings.values())):
            # A remark, as in `D2 (part)`, makes no other duct.
            words = re.findall(r"[^\W\d_]+|[1-9]\d*|0(?!\d)", re.sub(r"(?<=.)\(.*\)$", "", likeness(name)))
            first = alike.setdefault(tuple(words), name) if words else name
            # As `D1-D2` holds `D2`.
            held = (word for word in re.findall(r"[^\W\d]+\d+\b", likeness(name)) if word in self._plain)
            first = next((self._spellings[word] for word in held if word != likeness(name)), first)
            if first != name:
                yield Caveat(
                    f"the risk groups {quoted(first)} and {quoted(name)} fail apart; "
                    "spell them alike if they are one, and put `;` between several"
                )
                return


def _parts_of(name: str) -> list[str]:
    """Empty if it could not be a list."""
    if _PORT.fullmatch(name):
        return []
    guarded = name if len(name) == len("A&B") else _INITIALS.sub(lambda one: one[0].replace("&", "\0"), name)
    parts = [part.replace("\0", "&") for part in _BETWEEN.split(guarded) if part]
    if len(parts) == 1 and len(stems := {_stem(likeness(word)) for word in name.split()}) == 1 and any(stems):
        parts = name.split()
    if len(parts) < 2:
        return []
    # `Duct 1 & 2` is short for `Duct 1 & Duct 2`.
    stem = parts[0].rstrip("0123456789") if parts[0][-1].isdecimal() else ""
    return [stem + part if part.isdecimal() else part for part in parts]


def _stem(key: str) -> str:
    """Empty for a bare word or number."""
    stem, count = _SERIAL.subn("", key)
    return stem if count else ""
