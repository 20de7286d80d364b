"""The `qroute` command. Each command is a shell on a call, which is imported only when it runs."""

import atexit
import gc
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from emulator.cli import networks, paths, routers, runs, studies
from emulator.cli.interrupts import discard
from emulator.cli.terminal import RUN_FAILED
from emulator.network.garbage import collecting_seldom

# As a shell reports a program that SIGPIPE has ended.
_CLOSED_PIPE = 141
_BY_JOB: dict[str, dict[str, Callable[..., None]]] = {
    "Run a scenario": {
        "run": runs.run,
        "watch": runs.watch,
        "story": runs.story,
        "exec": runs.execute,
        "vtysh": runs.vtysh,
    },
    "Look at a recorded run": {"replay": runs.replay, "report": runs.report, "branch": runs.branch},
    "Study routers and failures": {
        "compare": studies.compare,
        "whatif": studies.whatif,
        "capacity": studies.capacity,
    },
    "Build a router": {"train": routers.train, "check": routers.check},
    "Find best paths without packets": {"path": paths.path, "solve": paths.solve, "mine": paths.mine},
    "Find and convert networks": {
        "list": networks.list_all,
        "inspect": networks.inspect,
        "export": networks.export,
        "schema": networks.schema,
    },
}


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in _BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(f"{name:8}", self.commands[name].get_short_help_str(200)) for name in names]
                )

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _failing_output():
            return super().parse_args(ctx, args)

    @collecting_seldom()
    def invoke(self, ctx: Any) -> Any:
        with _failing_output():
            return super().invoke(ctx)


@contextmanager
def _failing_output() -> Iterator[None]:
    """Files have messages of their own. This is for the output itself, which may be on a full disk."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        # A reader such as `head` has had all that it wants.
        is_closed = isinstance(error, BrokenPipeError)
        with suppress(OSError):
            if not is_closed:
                print(f"error: {error}", file=sys.stderr)
        # Python flushes once more as it exits.
        for stream in sys.stdout, sys.stderr:
            with suppress(OSError):
                discard(stream.fileno())
        raise typer.Exit(_CLOSED_PIPE if is_closed else RUN_FAILED) from None


app = typer.Typer(
    cls=_Commands,
    help="Replay network scenarios, inject link failures and watch routes adapt.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Drawing the help in boxes would take as long as all the rest of it.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        from emulator.compiled import IS_COMPILED

        print(f"qroute {version('qroute')}, {'compiled' if IS_COMPILED else 'uncompiled'}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    # Python would otherwise look for garbage among all the libraries' objects as it exits.
    atexit.register(gc.freeze)
    # Any node's name can then be printed, whatever the terminal's encoding.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


for _commands in _BY_JOB.values():
    for _name, _command in _commands.items():
        app.command(_name)(_command)
