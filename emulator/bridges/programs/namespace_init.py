"""The keeper of the programs' namespaces, which starts the programs in them."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from emulator.linux import namespaces

_DEVICE = "qroute0"
_LONGEST_MESSAGE = 2**21
_POLL_S = 0.01
_LONGEST_START_S = 1.0


def main(link: socket.socket) -> None:
    try:
        orders = json.loads(link.makefile("rb").readline(_LONGEST_MESSAGE))
        namespaces.become_keeper(link)
        _name_hosts(orders["hosts"])
        networks = {address: _new_network(address, orders["prefix"], link) for address in orders["addresses"]}
    except namespaces.MissingError as error:
        _tell(link, missing=str(error))
        return
    # qroute says when to start, and after that only which signals to pass on.
    if link.recv(1):
        _supervise(link, [(networks[address], command) for address, command in orders["commands"]])


def _name_hosts(hosts: str) -> None:
    """Names come from the nodes alone, so no look-up goes to a resolver on the host."""
    # A container may forbid any of these mounts, and the programs can do without them.
    with suppress(OSError):
        namespaces.mount("proc", "/proc")
    files = {"/etc/hosts": hosts}
    with suppress(OSError):
        services = Path("/etc/nsswitch.conf").read_text()
        files["/etc/nsswitch.conf"] = re.sub(r"(?m)^hosts:.*", "hosts: files", services)
    for target, text in files.items():
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            with suppress(OSError):
                namespaces.bind(file.name, target)


def _new_network(address: str, prefix: int, link: socket.socket) -> int:
    """A namespace whose only way out is a TUN device, which goes to qroute."""
    from pyroute2 import IPRoute

    namespaces.new_network()
    device = namespaces.new_device(_DEVICE, namespaces.TUN)
    with IPRoute() as routes:
        loopback, index = (routes.link_lookup(ifname=name)[0] for name in ("lo", _DEVICE))
        routes.addr("add", index=index, address=address, prefixlen=prefix)
        for interface in (loopback, index):
            routes.link("set", index=interface, state="up")
    socket.send_fds(link, [b"\n"], [device])
    os.close(device)
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _supervise(link: socket.socket, commands: list[tuple[int, str]]) -> None:
    children = _Children()
    for network, command in commands[:-1]:
        _enter(network)
        sockets_before = _sockets()
        server = children.start(command, subprocess.DEVNULL)
        # A client must not come before its server listens.
        _wait(link, partial(_has_started, children, server, sockets_before), _LONGEST_START_S)
    _enter(commands[-1][0])
    last = children.start(commands[-1][1], None)
    _wait(link, lambda: children.status(last) is not None)
    _tell(link, status=children.status(last))
    _wait(link, lambda: not children.reap())
    _tell(link, finished=True)


class _Children:
    """The first process of a PID namespace inherits every orphan, and must reap them all."""

    def __init__(self) -> None:
        self._started: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, command: str, stdin: int | None) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(command, shell=True, stdin=stdin)
        return self._started.setdefault(process.pid, process)

    def status(self, process: "subprocess.Popen[bytes]") -> int | None:
        """As a shell gives it."""
        self.reap()
        code = process.returncode
        return 128 - code if code and code < 0 else code

    def reap(self) -> bool:
        """Whether any are left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if process := self._started.pop(ended[0], None):
                    process.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True


def _enter(network: int) -> None:
    namespaces.enter_network(network)
    # /sys shows the devices of whoever mounted it.
    with suppress(OSError):
        namespaces.mount("sysfs", "/sys")


def _has_started(children: _Children, server: "subprocess.Popen[bytes]", sockets_before: int) -> bool:
    return children.status(server) is not None or _sockets() > sockets_before


def _sockets() -> int:
    tables = (Path("/proc/thread-self/net", name) for name in ("tcp", "tcp6", "udp", "udp6", "raw", "icmp"))
    return sum(table.read_text().count("\n") for table in tables if table.exists())


def _wait(link: socket.socket, is_done: Callable[[], bool], longest: float = float("inf")) -> None:
    deadline = time.monotonic() + longest
    while not is_done() and time.monotonic() < deadline:
        if select.select([link], [], [], _POLL_S)[0]:
            if not (number := link.recv(1)):
                sys.exit()
            assert os.getpid() == 1, "only there does -1 mean just the programs"
            with suppress(ProcessLookupError):
                os.kill(-1, signal.Signals(number[0]))


def _tell(link: socket.socket, **news: object) -> None:
    link.sendall(json.dumps(news).encode() + b"\n")
