"""The Ethernet frames that daemons send, as control messages."""

from collections.abc import Iterator
from typing import NamedTuple

from emulator.linux import ip

_ETHERNET_BYTES, _SHORTEST_PAYLOAD = 14, 20
_IPV4, _LONGEST_802_3 = 0x0800, 1_500
_OSPF, _ISIS = 89, 124
_OSPF_HELLO, _OSPF_UPDATE, _OSPF_ACKNOWLEDGEMENT = 1, 4, 5
_FIRST_LSA, _LSA_HEADER_BYTES, _OLDEST_LSA_S = 28, 20, 3_600
_ISIS_LSPS, _LLC_BYTES, _LSP_HEADER_BYTES = (18, 20), 3, 27
_BGP_KEEPALIVE, _BGP_HEADER_BYTES = 4, 19


class EthernetFrame(NamedTuple):
    """A hello, an acknowledgement, or anything else that tells of no change."""

    data: bytes


class RoutingUpdate(EthernetFrame):
    """It has news of routes, or is part of meeting a neighbour."""

    __slots__ = ()


class _Advertisement(NamedTuple):
    name: bytes
    sequence: int
    is_withdrawn: bool
    content: bytes


class SeenAdvertisements:
    """Those that a node has sent or heard, so that a copy or a refresh is not taken for news."""

    def __init__(self) -> None:
        self._latest: dict[bytes, _Advertisement] = {}

    def take(self, frame: EthernetFrame) -> bool:
        """Returns whether it had anything new."""
        if not isinstance(frame, RoutingUpdate):
            return False
        are_new = [self._take(one) for one in _advertisements(*_opened(frame.data))]
        return any(are_new) or not are_new

    def _take(self, one: _Advertisement) -> bool:
        known = self._latest.get(one.name)
        if known and (one.sequence, one.is_withdrawn) <= (known.sequence, known.is_withdrawn):
            return False
        self._latest[one.name] = one
        return not known or (one.is_withdrawn, one.content) != (known.is_withdrawn, known.content)


def frame_of(data: bytes) -> EthernetFrame:
    return (RoutingUpdate if _is_update(*_opened(data)) else EthernetFrame)(data)


def _opened(frame: bytes) -> tuple[int | None, bytes]:
    """The protocol's number in IP, and its message."""
    kind, packet = int.from_bytes(frame[12:_ETHERNET_BYTES]), frame[_ETHERNET_BYTES:]
    if kind <= _LONGEST_802_3:
        return _ISIS, packet[_LLC_BYTES:kind]
    if kind != _IPV4 or len(packet) < _SHORTEST_PAYLOAD:
        return None, b""
    return packet[9], ip.payload(packet)


def _is_update(protocol: int | None, message: bytes) -> bool:
    if len(message) < _SHORTEST_PAYLOAD:
        return False
    if protocol == _ISIS:
        return message[4] & 31 in _ISIS_LSPS
    if protocol == _OSPF:
        return message[1] not in (_OSPF_HELLO, _OSPF_ACKNOWLEDGEMENT)
    stream = message[4 * (message[12] >> 4) :] if protocol == ip.TCP else b""
    return bool(stream) and stream[_BGP_HEADER_BYTES - 1 :] != bytes([_BGP_KEEPALIVE])


def _advertisements(protocol: int | None, message: bytes) -> Iterator[_Advertisement]:
    """BGP has none, as it sends only what has changed."""
    if protocol == _ISIS:
        sequence, has_expired = int.from_bytes(message[20:24]), not any(message[10:12])
        yield _Advertisement(message[12:20], sequence, has_expired, message[_LSP_HEADER_BYTES - 1 :])
    elif protocol == _OSPF and message[1] == _OSPF_UPDATE:
        rest = message[_FIRST_LSA : int.from_bytes(message[2:4])]
        while (size := int.from_bytes(rest[18:_LSA_HEADER_BYTES])) >= _LSA_HEADER_BYTES:
            sequence, age = int.from_bytes(rest[12:16], signed=True), int.from_bytes(rest[:2])
            yield _Advertisement(rest[3:12], sequence, age == _OLDEST_LSA_S, rest[_LSA_HEADER_BYTES:size])
            rest = rest[size:]
