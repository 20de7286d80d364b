"""The process that owns the daemons' namespaces. A thread lives in each node's, and takes its steps."""

import os
import pickle
import queue
import resource
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pyroute2 import IPRoute

from emulator.errors import quoted
from emulator.linux import namespaces, netlink
from emulator.linux.addresses import address_of, port_address
from emulator.routers.daemons import orders
from emulator.routers.daemons.orders import Call, Configure, NodeOrder, NodeReport, Plug, Start, Step, Write

_SYSCTLS = {
    "ipv6/conf/default/disable_ipv6": 1,
    "ipv4/ip_forward": 1,
    # OSPF joins a group on each interface, and Linux would stop at 20.
    "ipv4/igmp_max_memberships": 4_096,
}
_PERMANENT = 0x80
_NOTICEABLE_WAIT = 10**7
_LONGEST_START_S, _POLL_S, _WATCH_S = 60, 0.005, 0.1
# More at once would leave the run itself no processor.
_starting = threading.Semaphore(4)


class _StepError(Exception):
    """Says what a daemon would not do."""


def main(link: socket.socket) -> None:
    try:
        namespaces.become_keeper(link)
        hide_hosts_files()
    except namespaces.MissingError as error:
        link.send(pickle.dumps(NodeReport(-1, 0, "missing", str(error))))
        return
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2**14), most_files))
    machines: dict[int, _Machine] = {}
    try:
        while message := link.recv(orders.MOST_BYTES):
            order: NodeOrder = pickle.loads(message)
            machine = machines.get(order.node)
            if machine and (machine.boot != order.boot or not order.steps):
                machine.stop()
            if not machine or machine.boot != order.boot:
                machine = machines[order.node] = _Machine(link, order.node, order.boot, machine)
            machine.orders.put(order.steps)
    finally:
        os._exit(0)


def hide_hosts_files() -> None:
    """All that the daemons write goes to memory, and nothing of the host's own FRR can be reached."""
    with namespaces.needing("to mount file systems in their namespaces"):
        for folder in filter(os.path.isdir, ("/run", "/var/tmp", "/etc/frr", "/var/lib/frr", "/var/log/frr")):
            namespaces.mount("tmpfs", folder)
        os.mkdir(orders.HOMES)
        # FRR insists that its user belongs to the group of its control sockets.
        Path("/run/group").write_text("root:x:0:\nfrrvty:x:0:root\n")
        namespaces.bind("/run/group", "/etc/group")
    with suppress(OSError):
        namespaces.mount("proc", "/proc")


class _Machine:
    """One node, from a boot to a crash."""

    def __init__(self, link: socket.socket, node: int, boot: int, earlier: "_Machine | None") -> None:
        self.boot = boot
        self.orders = queue.SimpleQueue[list[Step]]()
        self._link, self._node = link, node
        self._home = Path(orders.home_of(node))
        self._daemons: list[subprocess.Popen[bytes]] = []
        self._waited: dict[int, int] = {}
        self._is_stopped = False
        self._thread = threading.Thread(target=self._live, args=[earlier], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """As a power cut would, so that no daemon says goodbye."""
        self._is_stopped = True
        self.orders.put([])
        for daemon in self._daemons:
            daemon.kill()

    def _live(self, earlier: "_Machine | None") -> None:
        if earlier:
            earlier._thread.join()
        try:
            with _starting:
                self._make_network()
                self._take(self.orders.get())
            self._report("ready")
            while not self._is_stopped:
                with suppress(queue.Empty):
                    self._take(self.orders.get(timeout=_WATCH_S))
                self._check_daemons()
                self._check_waits()
        except namespaces.MissingError as error:
            self._report("missing", str(error))
        except _StepError as error:
            self._report("refused", str(error))
        except Exception as error:
            self._report("died", str(error))
        self.stop()
        for daemon in self._daemons:
            daemon.wait()

    def _make_network(self) -> None:
        namespaces.new_network()
        for name, value in _SYSCTLS.items():
            # A container may forbid it.
            with suppress(OSError):
                Path("/proc/sys/net", name).write_text(str(value))
        self._home.mkdir(exist_ok=True)
        for left in self._home.iterdir():
            left.unlink()
        with IPRoute() as routes:
            routes.addr("add", index=1, address=address_of(self._node), prefixlen=32)
            routes.link("set", index=1, state="up")
        with ExitStack() as stack:
            self._report("stack", "", [stack.enter_context(one).fileno() for one in netlink.open_sockets()])

    def _take(self, steps: list[Step]) -> None:
        for step in steps:
            match step:
                case _ if self._is_stopped:
                    return
                case Plug(arc):
                    self._plug(arc)
                case Write(path, text):
                    Path(path).write_text(text, "utf-8")
                case Start(command, address):
                    self._start(command, address)
                case Call(command, about):
                    _call(command, about)
                case Configure(address, lines):
                    _configure(address, lines)

    def _plug(self, arc: int) -> None:
        name = orders.interface_of(arc)
        device = namespaces.new_device(name, namespaces.TAP)
        index = socket.if_nametoindex(name)
        with IPRoute() as routes:
            routes.link("set", index=index, address=_hardware_address(arc), state="up")
            routes.addr("add", index=index, address=port_address(arc), prefixlen=31)
            # The whole machine has one small table for the neighbours that ARP finds.
            far_end = {"dst": port_address(arc ^ 1), "lladdr": _hardware_address(arc ^ 1)}
            routes.neigh("add", ifindex=index, state=_PERMANENT, **far_end)
        self._report("device", (arc, index), [device])
        os.close(device)

    def _start(self, command: list[str], address: str) -> None:
        with self._log_of(command[0]).open("wb") as log:
            self._daemons.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        deadline = time.monotonic() + _LONGEST_START_S
        while not (self._is_stopped or _listens(address)):
            self._check_daemons()
            if time.monotonic() > deadline:
                raise TimeoutError(f"{Path(command[0]).name} did not start within {_LONGEST_START_S} s")
            time.sleep(_POLL_S)

    def _check_daemons(self) -> None:
        for daemon in self._daemons:
            if daemon.poll() is not None:
                assert isinstance(daemon.args, list)
                log = self._log_of(daemon.args[0])
                said = _in_brief(log.read_text("utf-8", "replace").splitlines()[-2:])
                raise ChildProcessError(f"{log.stem} ended with status {daemon.returncode}: {said}")

    def _check_waits(self) -> None:
        """A daemon that gets no processor is late, however well the run itself keeps time."""
        # A container may have kept the host's /proc, in which these numbers are others'.
        for daemon in self._daemons if os.readlink("/proc/self") == "1" else ():
            with suppress(OSError):
                waited = int(Path(f"/proc/{daemon.pid}/schedstat").read_bytes().split()[1])
                lately, self._waited[daemon.pid] = waited - self._waited.get(daemon.pid, waited), waited
                if lately > _NOTICEABLE_WAIT:
                    self._report("waited", lately)

    def _log_of(self, program: str) -> Path:
        return self._home / f"{Path(program).name}.log"

    def _report(
        self, kind: str, detail: tuple[int, int] | int | str = "", files: list[int] | None = None
    ) -> None:
        if not self._is_stopped:
            report = pickle.dumps(NodeReport(self._node, self.boot, kind, detail))
            with suppress(ConnectionError):
                socket.send_fds(self._link, [report], files or [])


def _hardware_address(arc: int) -> str:
    return (b"\2\0" + arc.to_bytes(4)).hex(":")


def _listens(address: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address) == 0


def _call(command: list[str], about: str) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise _StepError(about + _in_brief((done.stderr or done.stdout).splitlines()[:2]))


def _configure(address: str, lines: list[str]) -> None:
    """As vtysh does, which would take a tenth of a second to start."""
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(address)
        for line in ("enable", "configure terminal", *lines, "end"):
            daemon.sendall(line.encode() + b"\0")
            answer = b""
            while answer[-4:-1] != bytes(3):
                if not (more := daemon.recv(4096)):
                    raise ChildProcessError(f"{Path(address).stem} ended at {quoted(line)}")
                answer += more
            if answer[-1]:
                raise _StepError(f"{quoted(line)}: {_in_brief([answer[:-4].decode(errors='replace')])}")


def _in_brief(lines: list[str]) -> str:
    text = "; ".join(filter(None, (" ".join(line.split()) for line in lines)))
    return "".join(filter(str.isprintable, text))[:400]
