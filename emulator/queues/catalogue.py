"""Disciplines by name, and a user's own by `file.py:Class`."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from emulator.errors import InputError, quoted, unknown
from emulator.formats.user_files import checked_class, class_in_file, file_hash, names_a_file
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import DisciplineChoice
from emulator.queues.codel import CoDel
from emulator.queues.drr import Drr
from emulator.queues.fifo import Fifo
from emulator.queues.fq_codel import FqCoDel
from emulator.queues.interface import Discipline
from emulator.queues.priority import Priority
from emulator.queues.red import Red

DISCIPLINES: dict[str, type[Discipline]] = {
    "fifo": Fifo,
    "priority": Priority,
    "drr": Drr,
    "red": Red,
    "codel": CoDel,
    "fq-codel": FqCoDel,
}
_BY_LETTERS = {name.replace("-", ""): name for name in DISCIPLINES}
_BY_LETTERS |= {"droptail": "fifo", "taildrop": "fifo", "strictpriority": "priority", "dwrr": "drr"}
# What vendors have, and the nearest that is emulated.
_NEAREST = dict.fromkeys(("wfq", "cbwfq", "dwfq", "wrr", "mdrr"), "drr") | {"llq": "priority", "wred": "red"}
_WITH_ECN = re.compile(r"(.+?)(?:[\s+,/_-]|with)+ecn", re.I)


@dataclass(frozen=True)
class OwnDiscipline:
    kind: type[Discipline]
    # Of its file, which a record cannot hold but can recognise.
    sha256: str
    # As `file.py:Class`, if it was loaded from one.
    origin: str = ""
    has_changed: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot be sent a class from a user's file, so it loads the file itself."""
        return (from_file, (self.origin,)) if self.origin else (OwnDiscipline, (self.kind, self.sha256))


class _Settings(tuple[tuple[str, Any], ...]):
    """A user's own may hold lists."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(repr(self))


def from_file(file_and_class: str) -> OwnDiscipline:
    kind = class_in_file(file_and_class, Discipline)
    return OwnDiscipline(kind, file_hash(kind), str(Path(file_and_class).absolute()))


def chosen_discipline(given: Any) -> DisciplineChoice:
    """From what a scenario holds: a name, or `name` with its settings. This never runs a file."""
    if isinstance(given, DisciplineChoice):
        return given
    if isinstance(given, str) and (marking := _WITH_ECN.fullmatch(given.strip()[:100])):
        given = {"name": marking[1], "ecn": True}
    if not isinstance(given, dict):
        return _with_settings(_named(given, None), {})
    own = {str(key).casefold(): value for key, value in given.items()}
    if own.get("name") is None:
        raise InputError(f"'name' is missing; choose from {', '.join(DISCIPLINES)}")
    try:
        choice = _named(own["name"], own.get("sha256"))
    except InputError as error:
        raise error_at("name", error.cause) from None
    rest = {key: value for key, value in given.items() if str(key).casefold() not in ("name", "sha256")}
    return _with_settings(choice, rest)


def as_written(choice: DisciplineChoice) -> str | dict[str, Any]:
    rest = ({"sha256": choice.kind.sha256} if choice.kind else {}) | dict(choice.settings)
    return {"name": choice.name, **rest} if rest else choice.name


@lru_cache
def discipline_of(choice: DisciplineChoice) -> tuple[type[Discipline], StrictModel]:
    kind = _class_of(choice)
    return kind, kind.Settings.model_validate(dict(choice.settings))


def _class_of(choice: DisciplineChoice) -> type[Discipline]:
    return choice.kind.kind if choice.kind else DISCIPLINES[choice.name]


def _named(given: Any, recorded_hash: object) -> DisciplineChoice:
    if isinstance(given, type):
        built_in = {kind: name for name, kind in DISCIPLINES.items()}
        given = built_in.get(given) or OwnDiscipline(checked_class(given, Discipline), file_hash(given))
    if isinstance(given, OwnDiscipline):
        has_changed = recorded_hash not in (None, given.sha256)
        return DisciplineChoice(given.kind.__name__, kind=replace(given, has_changed=has_changed))
    advice = "pass its file with --set, as in --set topology.defaults.discipline=file.py:Class"
    if recorded_hash:
        raise InputError(f"this ran with your own discipline {quoted(given)}; {advice}")
    if names_a_file(str(given)):
        raise InputError(f"a scenario cannot load code; {advice}")
    letters = re.sub(r"[\s_-]", "", str(given).casefold())
    if letters in _NEAREST:
        raise InputError(f"{quoted(given)} is not emulated; write {_NEAREST[letters]}, which is the nearest")
    if not (name := _BY_LETTERS.get(letters)):
        raise unknown("discipline", given, DISCIPLINES)
    return DisciplineChoice(name)


def _with_settings(choice: DisciplineChoice, given: dict[str, Any]) -> DisciplineChoice:
    """It keeps only those that are not the usual."""
    model = _class_of(choice).Settings
    if given and not model.model_fields:
        raise error_at(next(iter(given)), f"{choice.name} takes no settings")
    settings = model.model_validate(given).model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return choice._replace(settings=_Settings(settings.items()) or ())
