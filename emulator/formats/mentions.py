"""Finds ids in what people write."""

import re
from collections.abc import Collection
from typing import NamedTuple

from emulator.network.names import likeness

_PIECE = re.compile(r"[^\W_]+")
_JOINING = ("and", "plus")
_MOST_PIECES = 12


class Mentioned(NamedTuple):
    """If it `is_list`, the text is nothing but these ids."""

    keys: list[str]
    is_list: bool


class Mentions:
    """`keys` are the ids' likenesses."""

    def __init__(self, keys: Collection[str]) -> None:
        self._keys = keys
        self._longest = min(max((len(_PIECE.findall(key)) for key in keys), default=0), _MOST_PIECES)

    def within(self, text: str) -> Mentioned:
        if (whole := likeness(text)) in self._keys:
            return Mentioned([whole], True)
        pieces, keys, is_list, at = list(_PIECE.finditer(text)), [], True, 0
        while at < len(pieces):
            # The longest first, as `C1-2` is not `C1`.
            for last in reversed(range(at, min(at + self._longest, len(pieces)))):
                if (key := likeness(text[pieces[at].start() : pieces[last].end()])) in self._keys:
                    keys.append(key)
                    at = last
                    break
            else:
                is_list &= pieces[at][0].casefold() in _JOINING
            at += 1
        return Mentioned(keys, is_list and bool(keys))
