"""The `qroute` command. Each command imports the heavy libraries only when it runs."""

import io
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from emulator.cli import (
    capacity,
    check,
    compare,
    execute,
    export,
    inspect,
    listing,
    mine,
    path,
    replay,
    report,
    run,
    schema,
    solve,
    train,
    watch,
    whatif,
)
from emulator.cli.common import RUN_FAILED
from emulator.cli.interrupts import discard


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Files have messages of their own. This is for the output itself, which may be on a full disk."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except OSError as error:
            with suppress(OSError):
                print(f"error: {error}", file=sys.stderr)
                # Python flushes once more as it exits.
                discard(sys.stdout.fileno())
            raise typer.Exit(RUN_FAILED) from None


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

        from emulator.network import packet

        print(
            f"qroute {version('qroute')}, {'uncompiled' if packet.__file__.endswith('.py') else 'compiled'}"
        )
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    # Any node's name can then be printed, whatever the terminal's encoding.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


app.command("run")(run.run)
app.command("watch")(watch.watch)
app.command("replay")(replay.replay)
app.command("report")(report.report)
app.command("compare")(compare.compare)
app.command("whatif")(whatif.whatif)
app.command("capacity")(capacity.capacity)
app.command("exec")(execute.execute)
app.command("train")(train.train)
app.command("path")(path.path)
app.command("solve")(solve.solve)
app.command("mine")(mine.mine)
app.command("inspect")(inspect.inspect)
app.command("export")(export.export)
app.command("check")(check.check)
app.command("schema")(schema.schema)
app.command("list")(listing.list_all)
