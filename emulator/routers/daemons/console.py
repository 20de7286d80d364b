"""The way into a node of a run that is under way, for vtysh or birdc."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from emulator.errors import InputError, spelling
from emulator.routers.daemons.orders import DIRECTORY, space_of
from emulator.routers.daemons.software import bird_socket, birdc_at, vtysh_at


class _Daemon(NamedTuple):
    process: Path
    words: list[str]
    # The process id of its run, and the names of that run's nodes.
    run: int
    names: list[str]


def console_command(node: str, commands: Sequence[str], run: int | None) -> list[str]:
    """It enters the node's namespaces, and so ends with the run."""
    daemons = [one for one in _daemons() if run in (None, one.run)]
    runs = sorted({one.run for one in daemons})
    if not runs:
        raise InputError(f"no run with real daemons is under way{f' in process {run}' if run else ''}")
    if len(runs) > 1:
        raise InputError(f"several runs are under way; choose from {', '.join(map(str, runs))}", "--run")
    names = daemons[0].names
    index = names.index(spelling("node", node, names))
    for process, words, _, _ in daemons:
        if space_of(index) in words:
            asked = [word for command in commands for word in ("-c", command)]
            return [*_entering(process), *vtysh_at(index), *asked]
        if bird_socket(index) in words:
            if len(commands) > 1:
                raise InputError("birdc takes one command at a time", "-c")
            return [*_entering(process), *birdc_at(index), *commands]
    raise InputError(f"{names[index]} has crashed, or has not yet started")


def _entering(process: Path) -> list[str]:
    has_own_users = (process / "ns/user").readlink() != Path("/proc/self/ns/user").readlink()
    users = ["--user", "--preserve-credentials"] * has_own_users
    return ["nsenter", "--target", process.name, *users, "--mount", "--net", "--pid"]


def _daemons() -> Iterator[_Daemon]:
    """This user's alone."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            words = (process / "cmdline").read_text().split("\0")
            if Path(words[0]).name in ("zebra", "bird") and process.stat().st_uid == os.geteuid():
                yield _Daemon(process, words, *json.loads(Path(f"{process}/root{DIRECTORY}").read_text()))
