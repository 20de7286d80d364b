"""What the user should be told of how their input was read."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypedDict

from emulator.errors import Caveat, InputError

_WARNING = "warning: "
_EARLIER = "in the recorded run, "
ROUGH_LOSS = Caveat(
    "sampling gives only a rough estimate of what a short queue loses here; "
    "a shorter run with `sampling: 1` gives the figure itself"
)
HIDDEN_FLAPS = Caveat(
    "routers would now and then miss a lossy link's hellos and leave it for a moment, "
    "which skipped time leaves out; `skip_quiet: false` plays that"
)
SHARED_LOSSES = Caveat(
    "where packets are sampled or time is skipped, all that share a full queue are taken to lose alike, "
    "so each pair's or class's own loss is approximate; "
    "`sampling: 1` with `skip_quiet: false` plays every packet"
)
# Limits of the method, and whether this process has warned of each. A warning about the input always
# repeats, or its absence would suggest that the input was mended.
_has_warned: dict[str, bool] = dict.fromkeys((ROUGH_LOSS, HIDDEN_FLAPS, SHARED_LOSSES), False)


class PastTheEnd(Caveat):
    """Of recorded traffic that the run is too short for."""

    __slots__ = ()


class NoEffect(Caveat):
    """Of the setting with this `key`. A study raises its `refusal` if no other variant has a use for it."""

    key: str
    refusal: InputError | None = None


class NotesJson(TypedDict):
    notes: list[str]
    warnings: list[str]


class Notes:
    """Each note once, in the order in which they came up."""

    def __init__(self, notes: Iterable[str] = ()) -> None:
        self._notes = dict.fromkeys(notes)

    def add(self, *notes: str) -> None:
        self._notes.update(dict.fromkeys(notes))

    def __iter__(self) -> Iterator[str]:
        return iter(self._notes)


def notes_as_json(notes: Iterable[str]) -> NotesJson:
    """Every note, and again those that may change the answer."""
    every = list(notes)
    return {
        "notes": [str(note) for note in every],
        "warnings": [str(note) for note in every if isinstance(note, Caveat)],
    }


def notes_from_json(found: Mapping[str, Any]) -> list[str]:
    """Each of its own kind again. An older record has neither key."""
    return [Caveat(note) if note in found.get("warnings", ()) else note for note in found.get("notes", ())]


def later_notes(found: Mapping[str, Any], shown: Collection[str]) -> list[str]:
    """Those of a result that came up only as it was worked out."""
    return [note for note in notes_from_json(found) if note not in shown]


def as_recorded(note: str) -> str:
    """As a run folder's scenario lists it."""
    return _WARNING * isinstance(note, Caveat) + note


def with_recorded(notes: Iterable[str], recorded: Iterable[str], is_changed: bool) -> Notes:
    """A record's files are gone, so it keeps what was said of them. After a change that may not hold."""
    fresh, kept = list(notes), Notes()
    for line in recorded:
        text = "".join(letter if letter.isprintable() else " " for letter in line.removeprefix(_WARNING))
        if is_changed and text not in fresh:
            text = _EARLIER + text.removeprefix(_EARLIER)
        kept.add(Caveat(text) if line.startswith(_WARNING) else text)
    # The record's own tables lack what was left out of them, so a count may come out differently.
    known = set() if is_changed else set(map(_wording, kept))
    kept.add(*(note for note in fresh if _wording(note) not in known))
    return kept


def _wording(note: str) -> str:
    return re.sub(r"\d[\d,.]*", "", note)


def log_notes(notes: Iterable[str]) -> None:
    logger = logging.getLogger("qroute")
    for note in notes:
        if note in _has_warned:
            level = logging.INFO if _has_warned[note] else logging.WARNING
            logger.log(level, "warning: %s (from now on, see each result's `warnings`)", note)
            _has_warned[note] = True
        elif isinstance(note, Caveat):
            logger.warning("warning: %s", note)
        else:
            logger.info("note: %s", note)
