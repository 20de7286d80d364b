"""Options, exit statuses and output that the commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from emulator.errors import InputError, RunError, quoted

if TYPE_CHECKING:
    from rich.console import Console

    from emulator.engine.summary import Summary
    from emulator.scenario.plan import Plan

CHECK_FAILED = 1
BAD_INPUT = 2
RUN_FAILED = 3

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, a bundled scenario, or a bare topology.")
]
SeedOption = Annotated[int | None, typer.Option("--seed", help="Replace the scenario's seed.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Replace one value, as in traffic.0.rate=500. Repeatable."
    ),
]
DirectedOption = Annotated[
    bool | None,
    typer.Option("--directed/--undirected", help="How to read an edge list's rows.", show_default=False),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # Names come from users' files, so nothing in them is read as markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn errors into a message and an exit status, and keep a router's own prints out of the result."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else RUN_FAILED) from None


def overrides(assignments: list[str] | None, directed: bool | None) -> dict[str, object]:
    values: dict[str, object] = {} if directed is None else {"topology.directed": directed}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"expected KEY=VALUE, as in duration=20s, not {quoted(assignment)}", "--set")
        values[key.strip()] = value
    return values


def print_notes(plan: "Plan") -> None:
    for note in plan.topology.notes:
        print(f"note: {note}", file=sys.stderr)


def play_with_progress(plan: "Plan") -> "Summary":
    from rich.progress import Progress

    from emulator.api import on_new_loop, play

    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(plan.router.name, total=1)
        return on_new_loop(lambda: play(plan, on_progress=lambda done: bar.update(task, completed=done)))
