"""The two ways a run is refused or stopped, the warning that stops nothing, and the wording they share."""

import difflib
import reprlib
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

_LISTED_NAMES = 12
_brief = reprlib.Repr()
_brief.maxstring = 80


class InputError(ValueError):
    """Something the user gave is wrong. Nothing has run."""

    def __init__(self, cause: str, where: str = "") -> None:
        super().__init__(cause, where)
        self.cause = cause
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}" if self.where else self.cause


class RunError(RuntimeError):
    """A router failed while the scenario ran, or a result could not be written.

    `summary` is that of a run which finished, but could not be written.
    """

    summary: Any = None


class Caveat(str):
    """A note that may change the answer. It is shown as a warning, and any other note as a note."""

    __slots__ = ()


@contextmanager
def located(where: str) -> Iterator[None]:
    """Give a place to any input error that does not have one yet."""
    try:
        yield
    except InputError as error:
        if error.where:
            raise
        raise InputError(error.cause, where) from None


def require_extra(module: str, extra: str, purpose: str) -> None:
    if not find_spec(module):
        # With qroute installed, pip fetches only what the extra adds.
        raise InputError(f"{purpose} needs an extra: {sys.executable} -m pip install 'qroute[{extra}]'")


def quoted(value: object) -> str:
    """A user's value, safe for a terminal and cut to a readable length."""
    return _brief.repr(value)


def listed(names: Sequence[str], most: int = 3) -> str:
    """As in a sentence. Past `most`, the last place says how many more there are."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def spelling(kind: str, name: str, known: Collection[str]) -> str:
    """The known name that was meant, in whatever letter case it was typed."""
    if name in known:
        return name
    typed = unicodedata.normalize("NFC", " ".join(name.split())).casefold()
    matches = [candidate for candidate in known if candidate.casefold() == typed]
    if len(matches) != 1:
        raise unknown(kind, name, known)
    return matches[0]


def unknown(kind: str, name: object, valid: Iterable[str], only_if_close: bool = False) -> InputError:
    """Say that `name` is no known `kind`. Of too many to list, it offers the nearest even if that is far."""
    spellings = {choice.casefold(): choice for choice in valid}
    typed = str(name).casefold()[:200]
    cause = f"unknown {kind} {quoted(name)}"
    few = len(spellings) <= _LISTED_NAMES
    if near := difflib.get_close_matches(typed, spellings, n=1, cutoff=0.6 if few or only_if_close else 0.3):
        return InputError(f"{cause}; did you mean {spellings[near[0]]!r}?")
    if spellings:
        choices = ", ".join(list(spellings.values())[:_LISTED_NAMES])
        return InputError(f"{cause}; choose from {choices}{'' if few else ', …'}")
    return InputError(cause)
