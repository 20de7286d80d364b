"""The commands to run at nodes, and qroute's side of the process that runs them."""

import asyncio
import difflib
import json
import os
import re
import signal
import socket
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from emulator.errors import InputError, RunError, located, quoted, unknown
from emulator.linux import namespaces
from emulator.linux.addresses import NETWORK, address_of
from emulator.network.limits import check_count
from emulator.network.names import UniqueNames
from emulator.scenario.names import NetworkNames

MOST_COMMANDS = 200
# Not the shell's ${HOME}, nor curl's %{size}.
_PLACEHOLDER = re.compile(r"\{\{([^{}]+)\}\}|(?<![$%])\{([^{}]+)\}")


class Command(NamedTuple):
    node: int
    line: str
    mentioned: list[int]


def commands_of(assignments: list[str], names: NetworkNames) -> list[Command]:
    with located("--at"):
        check_count(len(assignments), MOST_COMMANDS, "commands")
        return [_command(assignment, names) for assignment in assignments]


def _command(assignment: str, names: NetworkNames) -> Command:
    name, _, line = assignment.partition("=")
    if not line.strip():
        raise InputError(f"expected NODE=COMMAND, as in 'A=ping {{B}}', not {quoted(assignment)}")
    mentioned: list[int] = []
    known = [node.name for node in names.topology.nodes]

    def filled(match: re.Match[str]) -> str:
        word = match[1] or match[2]
        node = names.find_node(word)
        # Braces mean much else in a command, so only what looks like a misspelt node is refused.
        is_slip = re.fullmatch(r"[\w #.-]+", word) and (
            word[0].isupper() or difflib.get_close_matches(word, known, 1, 0.8)
        )
        if node is None and not is_slip:
            return match[0]
        if match[1]:
            return f"{{{word}}}"
        if node is None:
            raise InputError(
                f"{unknown('node', word, known).cause} (write {{{{{word}}}}} for the text itself)"
            )
        mentioned.append(names.endpoint(known[node]))
        return address_of(node)

    return Command(names.endpoint(name.strip()), _PLACEHOLDER.sub(filled, line), mentioned)


def hosts_file(node_names: list[str]) -> str:
    unique = UniqueNames({"localhost"})
    hosts = (re.sub(r"[^A-Za-z0-9.]+", "-", unique.claim(name)).strip("-.") for name in node_names)
    lines = [f"{address_of(node)} {host or f'node{node}'}" for node, host in enumerate(hosts)]
    return "\n".join([f"127.0.0.1 localhost {socket.gethostname()}", "::1 localhost", *lines])


class Programs(ExitStack):
    """Use it in a `with`. `devices` has the TUN device of each node that has a command."""

    def __init__(self, commands: list[Command], node_names: list[str], stdout: int | None = None) -> None:
        super().__init__()
        namespaces.require_linux("real programs")
        self.devices: dict[int, int] = {}
        self.ends = dict.fromkeys(node for command in commands for node in (command.node, *command.mentioned))
        self._news = b""
        nodes = list(dict.fromkeys(command.node for command in commands))
        orders = {
            "addresses": [address_of(node) for node in nodes],
            "prefix": NETWORK.prefixlen,
            "hosts": hosts_file(node_names),
            "commands": [(address_of(command.node), command.line) for command in commands],
        }
        with ExitStack() as opened:
            module = "emulator.bridges.programs.namespace_init"
            self._link = opened.enter_context(namespaces.keeper(module, socket.SOCK_STREAM, stdout))
            self._link.sendall(json.dumps(orders).encode() + b"\n")
            for node in nodes:
                self.devices[node] = self._device()
                opened.callback(os.close, self.devices[node])
            self._link.setblocking(False)
            self.push(opened.pop_all())

    def start(self) -> None:
        self._link.send(b"\0")

    def signal(self, number: signal.Signals) -> None:
        with suppress(OSError):
            self._link.send(bytes([number]))

    async def status_of_last(self) -> int:
        return int((await self._hear())["status"])

    async def all_gone(self) -> None:
        await self._hear()

    def _device(self) -> int:
        start, devices, _, _ = socket.recv_fds(self._link, 1, 1)
        if devices:
            return devices[0]
        with self._link.makefile("rb") as rest:
            raise InputError(f"real programs {self._parsed(start + rest.readline())['missing']}")

    async def _hear(self) -> dict[str, Any]:
        loop = asyncio.get_running_loop()
        while b"\n" not in self._news and (more := await loop.sock_recv(self._link, 4096)):
            self._news += more
        line, _, self._news = self._news.partition(b"\n")
        return self._parsed(line)

    def _parsed(self, line: bytes) -> dict[str, Any]:
        if not line:
            raise RunError("the process that holds the programs' namespaces has died")
        return dict(json.loads(line))
