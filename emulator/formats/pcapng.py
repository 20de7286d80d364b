"""Writes captured packets as pcapng, with an interface for each direction of a link."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import Self

from emulator.errors import InputError, quoted
from emulator.formats.writing import write_error
from emulator.network.units import US

ETHERNET, RAW_IP = 1, 101
_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_BYTE_ORDER, _NAME_OPTION = 0x1A2B3C4D, 2


class PcapFile:
    """`name_of` a direction is asked for when it first has a packet."""

    def __init__(self, path: Path, name_of: Callable[[int], str]) -> None:
        try:
            self._file = open(path, "xb")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot create {quoted(str(path))}: {error.strerror}", "--pcap") from None
        self._path, self._name_of = path, name_of
        self._interfaces: dict[tuple[int, int], int] = {}
        # A failed write waits for the end, so that the run still has its summary.
        self._failure: OSError | None = None
        self._write(_SECTION, struct.pack("<IHHq", _BYTE_ORDER, 1, 0, -1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._close()
        # Or it would stand in the way of the next try.
        if isinstance(error, InputError):
            self._path.unlink()

    def add(self, direction: int, link_type: int, at: int, packet: bytes) -> None:
        """`at` is in ns since 1970."""
        if (key := (direction, link_type)) not in self._interfaces:
            self._interfaces[key] = len(self._interfaces)
            self._describe(link_type, self._name_of(direction).encode())
        fields = struct.pack("<5I", self._interfaces[key], *divmod(at // US, 2**32), len(packet), len(packet))
        self._write(_PACKET, fields + _padded(packet))

    def _close(self) -> None:
        if self._file.closed:
            return
        # Readers refuse a file with no interface, even an empty one.
        if not self._interfaces:
            self._describe(RAW_IP, b"none")
        self._attempt(self._file.close)

    def require_written(self, summary: object) -> None:
        self._close()
        if self._failure:
            error = write_error(self._path, self._failure)
            error.summary = summary
            raise error

    def _describe(self, link_type: int, name: bytes) -> None:
        fields = struct.pack("<HHIHH", link_type, 0, 0, _NAME_OPTION, len(name))
        self._write(_INTERFACE, fields + _padded(name) + bytes(4))

    def _write(self, kind: int, body: bytes) -> None:
        length = struct.pack("<I", len(body) + 12)
        if not self._failure:
            self._attempt(lambda: self._file.write(struct.pack("<I", kind) + length + body + length))

    def _attempt(self, write: Callable[[], object]) -> None:
        try:
            write()
        except OSError as error:
            self._failure = self._failure or error


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
