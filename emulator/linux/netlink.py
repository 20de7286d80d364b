"""A network namespace's routes and carriers, through sockets that were opened in it (rtnetlink(7)).

pyroute2 takes a hundred times as long over a route, which a run that keeps real time cannot spare.
"""

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

_HEADER, _ATTRIBUTE = struct.Struct("=IHHII"), struct.Struct("=HH")
_LINK, _NEXT_HOP = struct.Struct("=BxHiII"), struct.Struct("=HBBi")
_ROUTE_BYTES = 12
_ERROR, _DONE, _SET_LINK, _GET_ROUTE = 2, 3, 19, 26
_REQUEST, _ACKNOWLEDGE, _DUMP = 1, 4, 0x300
_LINK_NEWS, _ROUTE_NEWS = 0x1, 0x40
_DESTINATION, _INTERFACE, _PRIORITY, _MULTIPATH = 1, 4, 6, 9
_MAIN_TABLE, _UNICAST, _DEAD = 254, 1, 1
_OPERATIONAL_STATE, _DORMANT, _UP = 16, 5, 6
_SET_CARRIER = 0x400454E2
_MOST_BYTES = 2**16


class KernelRoute(NamedTuple):
    """An interface is listed as often as its weight. A route that discards packets has none."""

    length: int
    prefix: int
    priority: int
    interfaces: tuple[int, ...]


def open_sockets() -> list[socket.socket]:
    """For a `NetworkStack`, in this thread's network."""
    news, requests = (socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) for _ in range(2))
    # The kernel says nothing of the routes that go with an interface.
    news.bind((0, _LINK_NEWS | _ROUTE_NEWS))
    return [news, requests]


class NetworkStack:
    """`news` becomes readable when a route may have changed."""

    def __init__(self, news: int, requests: int) -> None:
        self.news, self._requests = socket.socket(fileno=news), socket.socket(fileno=requests)
        self.news.setblocking(False)

    def close(self) -> None:
        self.news.close()
        self._requests.close()

    def routes(self) -> dict[tuple[int, int], tuple[int, ...]]:
        """The main table's interfaces, by a prefix's length and its address."""
        # The news is only a sign to look, so it does no harm if some was lost.
        with suppress(OSError):
            while self.news.recv(1):
                pass
        found = filter(None, map(_route, self._ask(_GET_ROUTE, _DUMP, bytes([socket.AF_INET]) + bytes(11))))
        return {(one.length, one.prefix): one.interfaces for one in sorted(found, reverse=True)}

    def set_carrier(self, device: int, interface: int, is_on: bool) -> None:
        import fcntl

        fcntl.ioctl(device, _SET_CARRIER, struct.pack("i", is_on))
        # Linux passes on lost carriers once a second for the whole machine, but a new state at once.
        state = _ATTRIBUTE.pack(5, _OPERATIONAL_STATE) + bytes([_UP if is_on else _DORMANT, 0, 0, 0])
        self._ask(_SET_LINK, _ACKNOWLEDGE, _LINK.pack(0, 0, interface, 0, 0) + state)

    def _ask(self, kind: int, flags: int, body: bytes) -> list[bytes]:
        self._requests.send(_HEADER.pack(_HEADER.size + len(body), kind, _REQUEST | flags, 0, 0) + body)
        answers: list[bytes] = []
        while True:
            data, at = self._requests.recv(_MOST_BYTES), 0
            while at < len(data):
                size, kind, _, _, _ = _HEADER.unpack_from(data, at)
                if kind in (_ERROR, _DONE):
                    return answers
                answers.append(data[at + _HEADER.size : at + size])
                at += _aligned(size)


@lru_cache(maxsize=2**16)
def _route(message: bytes) -> KernelRoute | None:
    length, table, kind = message[1], message[4], message[7]
    if table != _MAIN_TABLE:
        return None
    attributes = {key: value for (_, key), value in _records(message[_ROUTE_BYTES:], _ATTRIBUTE)}
    hops = _records(attributes.get(_MULTIPATH, b""), _NEXT_HOP)
    interfaces = [one for (_, flags, extra, one), _ in hops if not flags & _DEAD for _ in range(1 + extra)]
    interfaces += struct.unpack("=i", attributes[_INTERFACE]) if _INTERFACE in attributes else ()
    (priority,) = struct.unpack("=I", attributes.get(_PRIORITY, bytes(4)))
    prefix = int.from_bytes(attributes.get(_DESTINATION, b""))
    return KernelRoute(length, prefix, priority, tuple(interfaces) if kind == _UNICAST else ())


def _records(data: bytes, header: struct.Struct) -> Iterator[tuple[tuple[int, ...], bytes]]:
    """Each header begins with its record's size."""
    at = 0
    while at < len(data):
        fields = header.unpack_from(data, at)
        yield fields, data[at + header.size : at + fields[0]]
        at += _aligned(fields[0])


def _aligned(size: int) -> int:
    return size + -size % 4
