"""The daemons of one run, as the run sees them: their devices, their routing tables and their keeper."""

import os
import pickle
import select
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from json import dumps
from threading import Thread
from typing import TYPE_CHECKING, ClassVar

from emulator.errors import Caveat, InputError, RunError, located, quoted, spelling
from emulator.linux import namespaces
from emulator.linux.netlink import NetworkStack
from emulator.routers.daemons import orders
from emulator.routers.daemons.metrics import MetricScale
from emulator.routers.daemons.orders import NodeOrder, NodeReport, Step, Write
from emulator.routers.daemons.settings import Configuration, DaemonSettings
from emulator.routers.daemons.software import version_of
from emulator.routers.processes import Blueprint, Deed, Processes

if TYPE_CHECKING:
    from emulator.routers.daemons.router import DaemonRouter

MOST_NODES, MOST_LINKS = 250, 1_000
_WHAT = "real routing daemons"
_FRAMES_AT_ONCE, _LARGEST_FRAME = 64, 2**16
# FRR 8.4's isisd now and then crashes as it starts.
_MOST_FALSE_STARTS = 3
_SPARE_S = 0.5
_CLAMPED = Caveat("a metric that was set during the run did not fit the protocol, which got the nearest")


class Box:
    """A node's namespace, from a boot to a crash."""

    def __init__(self, router: "DaemonRouter", boot: int) -> None:
        self.router, self.boot = router, boot
        self.is_ready = False
        self.stack: NetworkStack | None = None
        # By the direction that leaves there: a TAP device, and its index in the namespace.
        self.devices: dict[int, tuple[int, int]] = {}
        self.files = ExitStack()

    def set_carrier(self, arc: int, is_on: bool) -> None:
        if self.stack and arc in self.devices:
            self.stack.set_carrier(*self.devices[arc], is_on)

    def hand_over(self, arc: int, frame: bytes) -> None:
        # The interface may not be there yet, or have been shut down.
        with suppress(KeyError, OSError):
            os.write(self.devices[arc][0], frame)


class DaemonFleet(Processes):
    kind: ClassVar[type["DaemonRouter"]]
    settings: DaemonSettings

    @classmethod
    def check_network(cls, settings: DaemonSettings, blueprint: Blueprint) -> Iterable[str]:
        topology, links = blueprint.topology, blueprint.links
        if topology.moving_links:
            raise InputError(f"{_WHAT} need fixed links, and these move; use link-state")
        if one_way := [link for link in links if link.one_way]:
            link = topology.label(one_way[0])
            raise InputError(f"{_WHAT} need two-way links, and {link} is one-way; try --undirected")
        if len(topology.nodes) > MOST_NODES or len(links) > MOST_LINKS:
            raise InputError(f"{_WHAT} run on at most {MOST_NODES} nodes and {MOST_LINKS:,} links")
        if topology.stubs and not cls.kind.can_refuse_transit:
            stub = quoted(topology.nodes[topology.stubs[0]].name)
            raise InputError(f"{stub} does not relay, which OSPF cannot promise; frr-isis and frr-bgp can")
        _by_node(settings, "node_config", blueprint)
        _by_node(settings, "node_file", blueprint)
        if topology.lans:
            yield Caveat("each LAN is played by a router of its own, so no designated router is elected")
        if cls.kind.follows_metrics:
            yield from MetricScale(blueprint, cls.kind.greatest_metric).notes()

    @classmethod
    def check_machine(cls) -> None:
        namespaces.require_linux(_WHAT)
        version_of(cls.kind.program)

    def open(self, blueprint: Blueprint) -> None:
        self.check_machine()
        self.software = version_of(self.kind.program)
        self.names = [node.name for node in blueprint.topology.nodes]
        self.additions = _by_node(self.settings, "node_config", blueprint)
        self.whole_files = _by_node(self.settings, "node_file", blueprint)
        if self.kind.follows_metrics:
            self._scale = MetricScale(blueprint, self.kind.greatest_metric)
        self._metrics = {link.facing(way).metric_or_cost for link in blueprint.links for way in (True, False)}
        self._metrics.update(blueprint.metrics)
        self._warnings: dict[str, None] = {}
        # The directions whose metric or drain an event has set.
        self.changed: set[int] = set()
        self._boxes: dict[int, Box] = {}
        self._boots, self._false_starts = 0, [0] * len(self.names)
        self._readers: dict[int, Callable[[], Iterable[Deed]]] = {}
        self._stirred_at = time.monotonic()
        _allow_files(len(self.names) * 2 + len(blueprint.links) * 2)
        with ExitStack() as opened:
            self._poll = opened.enter_context(select.epoll())
            self._link = opened.enter_context(
                namespaces.keeper("emulator.routers.daemons.keeper", socket.SOCK_SEQPACKET)
            )
            self._opened = opened.pop_all()
        self.file, self._waiting = self._poll.fileno(), list[NodeOrder]()
        self._link.setblocking(False)
        self._watch(self._link.fileno(), self._reports)

    def close(self) -> None:
        with self._opened:
            self._link.shutdown(socket.SHUT_RDWR)
            for box in self._boxes.values():
                self._retire(box)

    def boot(self, router: "DaemonRouter") -> None:
        self.halt(router.node)
        self._boots += 1
        router.box = self._boxes[router.node] = Box(router, self._boots)
        directory = Write(orders.DIRECTORY, dumps([os.getpid(), self.names]))
        self.order(router, [*[directory] * (self._boots == 1), *router.boot_steps()])

    def order(self, router: "DaemonRouter", steps: list[Step]) -> None:
        if steps:
            self._post(NodeOrder(router.node, router.box.boot, steps))

    def halt(self, node: int) -> None:
        if box := self._boxes.pop(node, None):
            self._post(NodeOrder(node, box.boot, []))
            self._retire(box)

    def metric(self, metric: float, is_drained: bool) -> int:
        if is_drained:
            return self._scale.greatest
        if metric not in self._metrics and self._scale.distorts(metric):
            self.warn(_CLAMPED)
        return self._scale.whole(metric)

    def deeds(self) -> Iterator[Deed]:
        for file, _ in self._poll.poll(0):
            for deed in self._readers.get(file, tuple)():
                if deed.is_reaction:
                    self._stirred_at = time.monotonic()
                yield deed

    def is_still(self) -> bool:
        wait = max(self.settings.longest_pause_ms / 1_000, self.kind.meeting_time(self.settings)) + _SPARE_S
        are_ready = all(box.is_ready for box in self._boxes.values())
        return are_ready and time.monotonic() > self._stirred_at + wait

    def warnings(self) -> Iterable[str]:
        return self._warnings

    def warn(self, warning: str) -> None:
        self._warnings[warning] = None

    def _retire(self, box: Box) -> None:
        """Linux takes tens of ms to remove each device, which the run cannot wait for."""
        news = [box.stack.news.fileno()] if box.stack else []
        for file in [*(device for device, _ in box.devices.values()), *news]:
            self._poll.unregister(file)
            del self._readers[file]
        closing = Thread(target=box.files.close)
        closing.start()
        self._opened.callback(closing.join)

    def _post(self, order: NodeOrder) -> None:
        """It goes once the clock runs, so that a cold start gives the daemons no lead."""
        self._waiting.append(order)
        self._poll.modify(self._link, select.EPOLLIN | select.EPOLLOUT)

    def _send_orders(self) -> None:
        """Those that the socket has no room for wait, as the keeper may itself be waiting to report."""
        with suppress(BlockingIOError, ConnectionError):
            while self._waiting:
                self._link.send(pickle.dumps(self._waiting[0]))
                del self._waiting[0]
        self._poll.modify(self._link, select.EPOLLIN | select.EPOLLOUT * bool(self._waiting))

    def _watch(self, file: int, reader: Callable[[], Iterable[Deed]]) -> None:
        self._readers[file] = reader
        self._poll.register(file, select.EPOLLIN)

    def _reports(self) -> Iterator[Deed]:
        self._send_orders()
        while True:
            try:
                message, files, _, _ = socket.recv_fds(self._link, orders.MOST_BYTES, 2)
            except BlockingIOError:
                return
            except ConnectionResetError:
                # It comes ahead of what the keeper said last.
                continue
            if not message:
                raise RunError("the process that holds the daemons' namespaces has died")
            for file in files:
                os.set_inheritable(file, False)
            yield from self._hear(pickle.loads(message), files)

    def _hear(self, report: NodeReport, files: list[int]) -> Iterator[Deed]:
        if report.kind == "missing":
            raise InputError(f"{_WHAT} {report.detail}")
        box = self._boxes.get(report.node)
        if isinstance(report.detail, int):
            self.longest_wait = max(self.longest_wait, report.detail * self.is_under_way)
            return
        self._stirred_at = time.monotonic()
        if not box or box.boot != report.boot:
            for file in files:
                os.close(file)
        elif report.kind == "stack":
            box.stack = NetworkStack(*files)
            box.files.callback(box.stack.close)
            self._watch(box.stack.news.fileno(), partial(box.router.route_deeds, box.stack))
        elif isinstance(report.detail, tuple):
            arc, index = report.detail
            box.devices[arc] = files[0], index
            box.files.callback(os.close, files[0])
            self._watch(files[0], partial(_frames, box.router, arc, files[0]))
            yield Deed(report.node, partial(box.router.on_device, arc), False)
        elif report.kind == "ready":
            box.is_ready = True
        else:
            self._fail(box, report)

    def _fail(self, box: Box, report: NodeReport) -> None:
        place = f"at node {self.names[report.node]}"
        if report.kind == "refused":
            said = str(report.detail)
            for path, file in box.router.own_files.items():
                said = said.replace(path, file.name)
            raise InputError(f"{self.software} refuses its configuration {place}: {said}")
        self._false_starts[report.node] += 1
        if self.is_under_way or self._false_starts[report.node] > _MOST_FALSE_STARTS:
            raise RunError(f"{self.software} failed {place}: {report.detail}")
        self.boot(box.router)


def _frames(router: "DaemonRouter", arc: int, device: int) -> Iterator[Deed]:
    with suppress(BlockingIOError):
        for _ in range(_FRAMES_AT_ONCE):
            yield router.frame_deed(arc, os.read(device, _LARGEST_FRAME))


def _by_node(settings: DaemonSettings, key: str, blueprint: Blueprint) -> dict[int, Configuration]:
    places = {node.name: index for index, node in enumerate(blueprint.topology.nodes)}
    with located(f"--set router.{key}"):
        given = (getattr(settings, key) or {}).items()
        return {places[spelling("node", name, places)]: file for name, file in given}


def _allow_files(count: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if (wanted := len(os.listdir("/proc/self/fd")) + 2 * count + 64) > hard:
        raise InputError(f"{_WHAT} need {wanted:,} open files here; raise the limit with `ulimit -n`")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
