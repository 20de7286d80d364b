"""The Ethernet frames that daemons send, as control messages."""

from typing import NamedTuple

_ETHERNET_BYTES, _SHORTEST_PAYLOAD = 14, 20
_IPV4, _LONGEST_802_3 = 0x0800, 1_500
_TCP, _OSPF = 6, 89
_OSPF_HELLO, _OSPF_ACKNOWLEDGEMENT = 1, 5
_ISIS_LSPS = (18, 20)
_BGP_KEEPALIVE, _BGP_HEADER_BYTES = 4, 19


class EthernetFrame(NamedTuple):
    """A hello, an acknowledgement, or anything else that tells of no change."""

    data: bytes


class RoutingUpdate(EthernetFrame):
    """It has news of routes, or is part of meeting a neighbour."""

    __slots__ = ()


def frame_of(data: bytes) -> EthernetFrame:
    return (RoutingUpdate if _has_news(data) else EthernetFrame)(data)


def _has_news(frame: bytes) -> bool:
    kind, packet = int.from_bytes(frame[12:_ETHERNET_BYTES]), frame[_ETHERNET_BYTES:]
    if kind <= _LONGEST_802_3:
        return len(packet) > 7 and packet[7] & 31 in _ISIS_LSPS
    if kind != _IPV4 or len(packet) < _SHORTEST_PAYLOAD:
        return False
    protocol, payload = packet[9], packet[4 * (packet[0] & 15) :]
    if len(payload) < _SHORTEST_PAYLOAD:
        return False
    if protocol == _OSPF:
        return payload[1] not in (_OSPF_HELLO, _OSPF_ACKNOWLEDGEMENT)
    stream = payload[4 * (payload[12] >> 4) :] if protocol == _TCP else b""
    return bool(stream) and stream[_BGP_HEADER_BYTES - 1 :] != bytes([_BGP_KEEPALIVE])
