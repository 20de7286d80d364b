"""The listener that makes a command of a call: it prints, draws progress, and hears Ctrl-C."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import typer

from emulator.api.listener import Listener
from emulator.cli.interrupts import on_interrupt
from emulator.errors import Caveat, InputError, RunError, quoted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.live import Live

    from emulator.engine.measures.summary_types import Summary
    from emulator.reports.text import Blocks

CHECK_FAILED = 1
BAD_INPUT = 2
RUN_FAILED = 3
INTERRUPTED = 130
Result = TypeVar("Result")


class Terminal(Listener):
    """`text_to` takes what is for a person, in place of stdout."""

    on_interrupt = staticmethod(on_interrupt)

    def __init__(self, as_json: bool = False, text_to: TextIO | None = None) -> None:
        self.keeps_stdout, self.was_cut_short = as_json, False
        self._stdout, self._text_to = sys.stdout, text_to or sys.stdout
        self._bars: Live | None = None

    def notes(self, notes: Iterable[str]) -> None:
        """Those that may change the answer are warnings, and stand out."""
        for note in notes:
            with self._progress_aside():
                if isinstance(note, Caveat):
                    console(sys.stderr).print(f"warning: {note}", style="bold yellow", soft_wrap=True)
                else:
                    print(f"note: {note}", file=sys.stderr)

    def step(self, line: str) -> None:
        with self._progress_aside():
            print(line, file=sys.stderr if self.keeps_stdout else self._stdout, flush=True)

    def remark(self, line: str) -> None:
        self.clear_progress()
        print(line, file=sys.stderr)

    def start_progress(self) -> None:
        if (screen := console(sys.stderr)).is_terminal:
            from emulator.cli.progress_bars import progress_bars

            self._bars = progress_bars(screen)
            self._bars.start()
            # A command that is killed or suspended could not bring it back.
            screen.show_cursor()

    def clear_progress(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars = None

    @contextmanager
    def _progress_aside(self) -> Iterator[None]:
        was_drawing = bool(self._bars)
        self.clear_progress()
        yield
        if was_drawing:
            self.start_progress()

    def result(self, found: object, text: "Blocks") -> None:
        self.show(text)
        if self.keeps_stdout:
            # All at once, the pieces of a large result would take many times its own memory.
            pieces = json.JSONEncoder(indent=2, allow_nan=False).iterencode(found)
            while text_so_far := "".join(islice(pieces, 1_000_000)):
                self._stdout.write(text_so_far)
            print(file=self._stdout, flush=True)

    def show(self, text: "Blocks") -> None:
        from emulator.reports.text import Whole

        self.clear_progress()
        for block in () if self.keeps_stdout else text:
            if isinstance(block, str):
                print(block, file=self._text_to, flush=True)
                continue
            screen = console(self._text_to)
            if isinstance(block, Whole):
                block, room = block.table, screen.options.update_width(400)
                screen.width = max(screen.width, screen.measure(block, options=room).maximum)
            screen.print(block)

    def cut_short(self) -> None:
        self.was_cut_short = True


def console(file: TextIO) -> "Console":
    from rich.console import Console

    class RaisingConsole(Console):
        def on_broken_pipe(self) -> None:
            """Rich itself would exit with 1, which here means that a check has failed."""
            raise BrokenPipeError

    # Names come from users' files, so nothing in them is read as markup.
    return RaisingConsole(file=file, markup=False, emoji=False, highlight=False)


def shell(
    call: Callable[..., Result], options: Mapping[str, Any], terminal: Terminal | None = None
) -> Result:
    """Make a command's call, whose keywords have the names of its options."""
    keywords = dict(options)
    as_json = keywords.pop("as_json", False)
    terminal = terminal or Terminal(as_json)
    with plain_errors():
        if "set" in keywords:
            keywords["set"] = assignments(keywords["set"])
        try:
            terminal.start_progress()
            found = call(**keywords, listener=terminal)
        finally:
            terminal.clear_progress()
    if terminal.was_cut_short:
        raise typer.Exit(INTERRUPTED)
    return found


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn errors into a message and an exit status, and keep a router's own prints out of the result."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else RUN_FAILED) from None


def assignments(given: list[str] | None) -> dict[str, str]:
    values = {}
    for assignment in given or []:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"expected KEY=VALUE, as in duration=20s, not {quoted(assignment)}", "--set")
        values[key.strip()] = value
    return values


def require_expectations(summary: "Summary") -> None:
    from emulator.scenario.expect import LOOPHOLES

    unmet = [check for check in summary["expect"] if not check["ok"]]
    for check in unmet:
        found = "it has no value" if check["actual"] is None else f"it is {check['actual']}"
        found = check.get("because", found)
        if found in LOOPHOLES:
            limits = "` or `".join(LOOPHOLES[found].stated_by)
            found += f"; a limit on `{limits}` says how much of that is allowed"
        print(f"expected {check['figure']} {check['condition']}, but {found}", file=sys.stderr)
    if unmet:
        raise typer.Exit(CHECK_FAILED)
