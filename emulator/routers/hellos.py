"""How the classical routers notice a silent failure: periodic hellos, as in BFD (RFC 5880) or OSPF."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from emulator.routers.interface import Router
from emulator.routers.port import Port

HELLO_BYTES = 24


class Hello(NamedTuple):
    booted_at: float
    hears_you: bool


@dataclass
class _Session:
    heard_at: float
    neighbour_booted_at: float | None = None
    hears: bool = True
    is_heard: bool = True


class Hellos:
    """A link is taken to work at first. `on_change` hears when that changes, or the neighbour reboots."""

    def __init__(
        self, router: Router, interval: float, dead_after: float, on_change: Callable[[Port], None]
    ) -> None:
        self._router = router
        self._interval = interval
        self._dead_after = dead_after
        self._on_change = on_change
        self._booted_at = router.now
        self._sessions: dict[Port, _Session] = {}
        for port in router.ports:
            self.add(port)

    def add(self, port: Port) -> None:
        router = self._router
        self._sessions[port] = _Session(router.now + port.latency)
        self.greet(port)
        router.after(router.random.uniform(0, self._interval), self._keep_greeting, port)
        self._watch(port)

    def works(self, port: Port) -> bool:
        session = self._sessions[port]
        return port.up and session.hears and session.is_heard

    def greet(self, port: Port) -> None:
        self._router.send(port, Hello(self._booted_at, self._sessions[port].hears), HELLO_BYTES)

    def hear(self, port: Port, hello: Hello) -> None:
        session, worked = self._sessions[port], self.works(port)
        is_news = session.neighbour_booted_at != hello.booted_at and (
            session.neighbour_booted_at is not None or hello.booted_at > 0
        )
        was_deaf = not session.hears
        session.heard_at, session.neighbour_booted_at = self._router.now, hello.booted_at
        session.hears, session.is_heard = True, hello.hears_you
        if was_deaf:
            self.greet(port)
            self._watch(port)
        if is_news or worked != self.works(port):
            self._on_change(port)

    def _keep_greeting(self, port: Port) -> None:
        self.greet(port)
        self._router.after(self._interval, self._keep_greeting, port)

    def _watch(self, port: Port) -> None:
        session, router = self._sessions[port], self._router
        # The microsecond lets in a hello that is due at the very deadline.
        left = session.heard_at + self._dead_after - router.now
        if left > -0.0005:
            router.after(left + 0.001, self._watch, port)
        else:
            session.hears = False
            self.greet(port)
            self._on_change(port)
