"""The little of IPv4 (RFC 791) and ICMP (RFC 792) that an emulated router needs."""

import struct
import zlib
from typing import NamedTuple

from emulator.linux.addresses import FIRST_NODE

_HEADER = struct.Struct("!BBHHHBBHII")
_ICMP, TCP, _UDP = 1, 6, 17
_ECHO_REPLY, _UNREACHABLE, _ECHO, _TIME_EXCEEDED = 0, 3, 8, 11
_NO_SUCH_PORT = 3
_SERVICES, _TTL, _CHECKSUM = 1, 8, 10
_OFFSET = 0x1FFF
_USUAL_TTL = 64
_QUOTED_BYTES = 128


class Header(NamedTuple):
    """The ends are nodes' indexes, which may be out of range. `conversation` is equal within a connection."""

    source: int
    destination: int
    ttl: int
    conversation: int
    is_tcp: bool
    dscp: int
    ecn: int


def header_of(datagram: bytes) -> Header | None:
    if len(datagram) < _HEADER.size or datagram[0] >> 4 != 4:
        return None
    *_, ttl, protocol, _, source, destination = _HEADER.unpack_from(datagram)
    has_ports = protocol in (TCP, _UDP) and not _fragment(datagram)
    ports = payload(datagram)[:4] if has_ports else b""
    ends, conversation = (source - FIRST_NODE, destination - FIRST_NODE), zlib.crc32(ports, protocol)
    return Header(*ends, ttl, conversation, protocol == TCP, *divmod(datagram[_SERVICES], 4))


def aged(datagram: bytes, routers: int, ecn: int) -> bytes:
    """As it is after passing through this many routers, which leave its ECN field as this."""
    header = bytearray(datagram[: _header_size(datagram)])
    header[_TTL] = max(header[_TTL] - routers, 1)
    header[_SERVICES] = header[_SERVICES] & ~3 | ecn
    return _with_checksum(header, _CHECKSUM) + datagram[len(header) :]


def time_exceeded(datagram: bytes, node: int) -> bytes | None:
    return _error(datagram, node, _TIME_EXCEEDED, 0)


def answer(datagram: bytes, node: int) -> bytes | None:
    """What a node with no program says: it answers a ping, and refuses all else."""
    size, is_first = _header_size(datagram), not _fragment(datagram) & _OFFSET
    if datagram[9] == _ICMP and (datagram[size : size + 1] == bytes([_ECHO]) or not is_first):
        # The same bytes with the ends swapped, so that a ping in fragments is answered in fragments.
        header, message = bytearray(datagram[:size]), bytearray(datagram[size:])
        header[_TTL], header[12:20] = _USUAL_TTL, datagram[16:20] + datagram[12:16]
        if is_first:
            checksum = (int.from_bytes(message[2:4]) + (_ECHO << 8)) % 0xFFFF or 0xFFFF
            message[:4] = bytes([_ECHO_REPLY, 0]) + checksum.to_bytes(2)
        return _with_checksum(header, _CHECKSUM) + message
    return _error(datagram, node, _UNREACHABLE, _NO_SUCH_PORT)


def _error(datagram: bytes, node: int, kind: int, code: int) -> bytes | None:
    """None about another error or a later fragment, as RFC 1122 has it."""
    if _fragment(datagram) & _OFFSET or (datagram[9] == _ICMP and payload(datagram)[:1] != bytes([_ECHO])):
        return None
    message = bytes([kind, code]) + bytes(6) + datagram[:_QUOTED_BYTES]
    sender = int.from_bytes(datagram[12:16])
    header = _HEADER.pack(
        0x45, 0, _HEADER.size + len(message), 0, 0, _USUAL_TTL, _ICMP, 0, FIRST_NODE + node, sender
    )
    return _with_checksum(bytearray(header), _CHECKSUM) + _with_checksum(bytearray(message), 2)


def _fragment(datagram: bytes) -> int:
    return int.from_bytes(datagram[6:8]) & 0x3FFF


def _header_size(datagram: bytes) -> int:
    return 4 * (datagram[0] & 15)


def payload(datagram: bytes) -> bytes:
    return datagram[_header_size(datagram) :]


def _with_checksum(data: bytearray, at: int) -> bytes:
    """The ones' complement sum of 16-bit words (RFC 1071) is the whole number modulo 65,535."""
    data[at : at + 2] = bytes(2)
    data[at : at + 2] = (-int.from_bytes(data + bytes(len(data) % 2)) % 0xFFFF).to_bytes(2)
    return bytes(data)
