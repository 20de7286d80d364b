import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import emulator
from emulator.network.progress import UNDER_WAY, counted

WAITING = """\
import os, time
from emulator.routers.protocols.link_state import LinkState
class Waits(LinkState):
    def on_message(self, port, message):
        while not os.path.exists("seen"):
            time.sleep(0.01)
        super().on_message(port, message)
"""


def test_items_are_counted_as_they_are_done():
    seen = [(task.done, task.total) for _ in counted("letters", "ab", 5, 3) for task in UNDER_WAY[-1:]]
    assert seen == [(3, 5), (4, 5)]


def test_no_task_outlasts_a_call_that_fails():
    before = list(UNDER_WAY)
    with pytest.raises(emulator.InputError):
        emulator.run("ring:nodes=3", set={"duration": "soon"})
    assert before == UNDER_WAY


def test_a_terminal_shows_a_task_that_lasts_and_keeps_it_out_of_the_result(qroute):
    pty = pytest.importorskip("pty")
    Path("waiting.py").write_text(WAITING)
    command = [sys.executable, "-m", "emulator", "run", "ring:nodes=3", "--router", "waiting.py:Waits"]
    (screen, terminal), shown = pty.openpty(), b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        # Reading fails once the command has ended.
        with suppress(OSError):
            while latest := os.read(screen, 4096):
                if b"settling" in (shown := shown + latest):
                    Path("seen").touch()
        result = process.stdout.read()
    os.close(screen)
    assert (process.returncode, b"settling" in shown, b"\x1b" in result) == (0, True, False)
