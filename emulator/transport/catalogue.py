"""Transports by name, and a user's own by `file.py:Class`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emulator.errors import InputError, unknown
from emulator.formats.user_files import checked_class, class_in_file, names_a_file
from emulator.transport.interface import Socket, TransferEnd, Transport
from emulator.transport.tcp.congestion import Cubic, Reno
from emulator.transport.tcp.receiver import TcpReceiver
from emulator.transport.tcp.sender import TcpSender


class RenoTcp(Transport):
    def sender(self, socket: Socket) -> TransferEnd:
        return TcpSender(socket, Reno())

    def receiver(self, socket: Socket) -> TransferEnd:
        return TcpReceiver(socket)


class CubicTcp(RenoTcp):
    def sender(self, socket: Socket) -> TransferEnd:
        return TcpSender(socket, Cubic())


TRANSPORTS: dict[str, type[Transport]] = {"cubic": CubicTcp, "reno": RenoTcp}


@dataclass(frozen=True)
class NamedTransport:
    name: str
    kind: type[Transport]
    # As `file.py:Class`, if it was loaded from one.
    origin: str = ""

    @property
    def is_built_in(self) -> bool:
        return self.kind in TRANSPORTS.values()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot be sent a class from a user's file, so it loads the file itself."""
        return (from_file, (self.origin,)) if self.origin else (NamedTransport, (self.name, self.kind))


def named_transport(given: Any) -> NamedTransport:
    """From what a scenario holds. This never runs a file."""
    if isinstance(given, NamedTransport):
        return given
    if isinstance(given, type):
        return NamedTransport(given.__name__, checked_class(given, Transport))
    if (name := str(given).strip().casefold()) in TRANSPORTS:
        return NamedTransport(name, TRANSPORTS[name])
    cause = "a scenario cannot load code" if names_a_file(name) else unknown("TCP", given, TRANSPORTS).cause
    raise InputError(f"{cause}; pass your own transport with --set traffic.N.tcp=file.py:Class")


def from_file(file_and_class: str) -> NamedTransport:
    kind = class_in_file(file_and_class, Transport)
    return NamedTransport(kind.__name__, kind, str(Path(file_and_class).absolute()))
