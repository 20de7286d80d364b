"""Reading and checking the keywords that the calls share. A refusal names the command's option."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from emulator.errors import InputError, quoted, spelling
from emulator.routers.interface import Router
from emulator.scenario.document import Document, OptionKey, option_of
from emulator.scenario.loader import METRIC_ROUTER, ScenarioSource, load
from emulator.scenario.plan import Plan
from emulator.studies.failures import KINDS

FIGURE_FORMATS = ("png", "svg", "pdf")

File = str | os.PathLike[str]
RouterSource = str | type[Router]
Changes = Mapping[str, object]
# As a list, or as text with commas between them.
Names = str | Sequence[str]
Options = TypeVar("Options", bound=BaseModel)


def changes_of(
    assigned: Changes | None, directed: bool | None, tables: File | None = None, frozen: bool = False
) -> dict[str, object]:
    """`set`, with the keywords that stand for one of its keys."""
    given = {
        OptionKey("topology.directed", "--directed" if directed else "--undirected"): directed,
        OptionKey("tables", "--tables"): path_of(tables),
        OptionKey("frozen", "--frozen"): frozen or None,
    }
    options: dict[str, object] = {key: value for key, value in given.items() if value is not None}
    if twice := options.keys() & (assigned or {}).keys():
        raise InputError("an option gives this too; keep one of them", f"--set {min(twice)}")
    return {**options, **(assigned or {})}


def path_of(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def spelled(kind: str, names: Names, known: Collection[str]) -> list[str]:
    return [spelling(kind, name, known) for name in (names.split(",") if isinstance(names, str) else names)]


def failing_kinds(only: Names) -> list[str]:
    kinds = spelled("kind", only, (*KINDS, "none"))
    if "none" in kinds and len({*kinds}) > 1:
        raise InputError("`none` cannot go with another kind", "--only")
    return [kind for kind in kinds if kind != "none"]


def figure_formats(names: Names) -> list[str]:
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    return spelled("figure format", listed, FIGURE_FORMATS)


def checked_options(model: type[Options], given: dict[str, object]) -> Options:
    return Document({}, "", {(key,): flag(key) for key in given}).validate(model, given)


def flag(keyword: str) -> str:
    return "--pairs-per-epoch" if keyword == "pairs" else f"--{keyword.replace('_', '-')}"


def check_ending(file: File | None, option: str, endings: tuple[str, ...]) -> None:
    if file and Path(file).suffix[1:].casefold() not in endings:
        raise InputError(f"the file's name must end in .{' or .'.join(endings)}", option)


def require_new(file: File | None, option: str) -> None:
    if file and os.path.lexists(file):
        raise InputError(f"{quoted(str(file))} already exists, and is not replaced", option)


def require_beside(given: dict[str, object], needed: str, is_there: object) -> None:
    """For options that mean nothing without another."""
    if not is_there and (idle := [name for name, value in given.items() if value is not None]):
        raise InputError(f"it has no effect without {needed}", f"--{idle[0]}")


def network_plan(
    scenario: ScenarioSource, seed: int | None, changes: Changes, also_used: Collection[str] = ()
) -> Plan:
    """For a call that looks at the network and the sections `also_used`, and runs no router."""
    used = ("topology", "columns", "seed", *also_used)
    for key in changes:
        if key.partition(".")[0].casefold() not in used:
            cause = f"it has no effect here, as only these are used: {', '.join(used)}"
            raise InputError(cause, option_of(key))
    return load(scenario, None, seed, changes, METRIC_ROUTER, sends=False)


def is_network_drawn(plan: Plan) -> bool:
    """From the scenario's seed."""
    generator, defaults = plan.scenario.topology.generate, plan.scenario.topology.defaults
    return bool(generator and generator.seed is None and generator.is_random(defaults.latency))


def require_drawn_network(plan: Plan, seed: int | None) -> None:
    """For a call whose seed can only choose the network."""
    if seed is not None and not is_network_drawn(plan):
        raise InputError("it has no effect, as nothing here is drawn from it; leave it out", "--seed")
