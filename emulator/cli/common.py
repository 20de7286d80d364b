"""Options, exit statuses and output that the commands share."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from emulator.cli import completion
from emulator.errors import Caveat, InputError, RunError, quoted, spelling

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console
    from rich.table import Table

    from emulator.engine.measures.summary_types import Summary
    from emulator.scenario.plan import Plan

CHECK_FAILED = 1
BAD_INPUT = 2
RUN_FAILED = 3
INTERRUPTED = 130
FIGURE_FORMATS = ("png", "svg", "pdf")

Options = TypeVar("Options", bound="BaseModel")

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="A YAML file, a bundled scenario, or a bare topology.",
        autocompletion=completion.scenarios,
    ),
]
RecordArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder, as written by --out.")]
RouterOption = Annotated[
    str | None,
    typer.Option(
        "--router", help="A router's name, or my_router.py:ClassName.", autocompletion=completion.routers
    ),
]
OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Record the run in this new folder.")
]
PacketsOption = Annotated[bool, typer.Option("--packets", help="Add a row per packet to the record.")]
TablesOption = Annotated[
    Path | None,
    typer.Option("--tables", metavar="MODEL", help="Start from this model, or what this record learned."),
]
FrozenOption = Annotated[bool, typer.Option("--frozen", help="Use what was learned, and learn no more.")]
PortOption = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")
]
BrowserOption = Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page in a browser.")]
SeedOption = Annotated[int | None, typer.Option("--seed", help="Replace the scenario's seed.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Replace one value, as in traffic.0.rate=500. Repeatable."
    ),
]
DirectedOption = Annotated[
    bool | None,
    typer.Option(
        "--directed/--undirected",
        help="Whether links are one-way, whatever the file says.",
        show_default=False,
    ),
]
TopologyArgument = Annotated[
    str,
    typer.Argument(
        metavar="TOPOLOGY",
        help="A network's file or name, a generator or a scenario.",
        autocompletion=completion.scenarios,
    ),
]
FromArgument = Annotated[str, typer.Argument(metavar="FROM", help="A node.")]
ToArgument = Annotated[str, typer.Argument(metavar="TO", help="A node.")]
FigureOption = Annotated[
    Path | None, typer.Option("--figure", metavar="FILE", help="Draw it too: .png, .svg or .pdf.")
]
FiguresOption = Annotated[
    str, typer.Option("--figures", help="Also draw figures beside it: png, svg, pdf, or several.")
]
OnlyOption = Annotated[str, typer.Option("--only", help="What to fail.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # Names come from users' files, so nothing in them is read as markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(headings: list[str], rows: list[list[str]], text_column: int) -> "Table":
    from rich.table import Table

    built = Table(box=None, pad_edge=False, header_style="dim")
    for column, heading in enumerate(headings):
        is_text = column == text_column
        built.add_column(
            heading, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
        )
    for row in rows:
        built.add_row(*row)
    return built


def print_whole(built: "Table") -> None:
    """At the table's own width if the terminal is narrower, so that no figure is cut short."""
    screen = console()
    screen.width = max(screen.width, screen.measure(built, options=screen.options.update_width(400)).maximum)
    screen.print(built)


def print_notes(notes: Iterable[str]) -> None:
    """On stderr. Those that may change the answer are warnings, and stand out on a terminal."""
    for note in notes:
        if isinstance(note, Caveat):
            console(stderr=True).print(f"warning: {note}", style="bold yellow", soft_wrap=True)
        else:
            print(f"note: {note}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def plain_errors(show_summary: Callable[["Summary"], None] | None = None) -> Iterator[None]:
    """Turn errors into a message and an exit status, and keep a router's own prints out of the result.

    `show_summary` is for a run that finished, but could not be written.
    """
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, RunError) as error:
        if show_summary and isinstance(error, RunError) and error.summary:
            show_summary(error.summary)
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else RUN_FAILED) from None


def overrides(
    assignments: list[str] | None, directed: bool | None, tables: Path | None = None, frozen: bool = False
) -> dict[str, object]:
    from emulator.scenario.starting_state import with_model

    values: dict[str, object] = {} if directed is None else {"topology.directed": directed}
    values |= with_model({}, tables, frozen)
    assigned = set()
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"expected KEY=VALUE, as in duration=20s, not {quoted(assignment)}", "--set")
        if key.strip() in values and key.strip() not in assigned:
            raise InputError("an option gives this too; keep one of them", f"--set {key.strip()}")
        assigned.add(key.strip())
        values[key.strip()] = value
    return values


def checked_options(model: type[Options], given: dict[str, object]) -> Options:
    from emulator.scenario.document import Document

    return Document({}, "", {(key,): flag(key) for key in given}).validate(model, given)


def flag(setting: str) -> str:
    return "--pairs-per-epoch" if setting == "pairs" else f"--{setting.replace('_', '-')}"


def figure_formats(listed: str) -> list[str]:
    return [spelling("figure format", ending, FIGURE_FORMATS) for ending in listed.replace(",", " ").split()]


def check_ending(path: Path | None, option: str, endings: tuple[str, ...]) -> None:
    if path and path.suffix[1:].casefold() not in endings:
        raise InputError(f"the file's name must end in .{' or .'.join(endings)}", option)


def require_new(path: Path | None, option: str) -> None:
    if path and lexists(path):
        raise InputError(f"{quoted(str(path))} already exists, and is not replaced", option)


def require_beside(given: dict[str, object], needed: str, is_there: object) -> None:
    """For options that mean nothing without another."""
    if not is_there and (idle := [name for name, value in given.items() if value is not None]):
        raise InputError(f"it has no effect without {needed}", f"--{idle[0]}")


def noted_plan(
    scenario: str,
    router: str | None,
    seed: int | None,
    changes: dict[str, object],
    default_router: str | None = None,
    sends: bool = True,
    plans_capacity: bool = False,
) -> "Plan":
    from emulator.scenario.loader import load

    plan = load(scenario, router, seed, changes, default_router, sends=sends, plans_capacity=plans_capacity)
    print_notes(plan.notes)
    return plan


def network_plan(
    scenario: str, seed: int | None, changes: dict[str, object], also_used: Collection[str] = ()
) -> "Plan":
    """For a command that looks at the network and the sections `also_used`, and runs no router."""
    from emulator.scenario.loader import METRIC_ROUTER, load

    used = ("topology", "columns", "seed", *also_used)
    for key in changes:
        if key.partition(".")[0].casefold() not in used:
            raise InputError(
                f"it has no effect here, as only these are used: {', '.join(used)}",
                f"--set {quoted(key)[1:-1]}",
            )
    return load(scenario, None, seed, changes, METRIC_ROUTER, sends=False)


def is_network_drawn(plan: "Plan") -> bool:
    """From the scenario's seed."""
    spec = plan.scenario.topology
    return bool(spec.generate and spec.generate.seed is None and spec.generate.is_random(spec.defaults))


def require_drawn_network(plan: "Plan", seed: int | None) -> None:
    """For a command whose seed can only choose the network."""
    if seed is not None and not is_network_drawn(plan):
        raise InputError("it has no effect, as nothing here is drawn from it; leave it out", "--seed")


def require_expectations(summary: "Summary") -> None:
    unmet = [check for check in summary["expect"] if not check["ok"]]
    for check in unmet:
        found = "it has no value" if check["actual"] is None else f"it is {check['actual']}"
        if "because" in check:
            found = f"{check['because']}; a limit on `loss` or `pairs_cut` says how much of that is allowed"
        print(f"expected {check['figure']} {check['condition']}, but {found}", file=sys.stderr)
    if unmet:
        raise typer.Exit(CHECK_FAILED)
