"""Event logs in XES (IEEE 1849), plain or gzipped, read as a stream."""

import gzip
import zlib
from pathlib import Path
from xml.parsers import expat

from emulator.errors import InputError
from emulator.formats.logs.event_log import EventLog, LogBuilder, ReadingOptions
from emulator.formats.xml_tree import xml_error
from emulator.network.limits import MAX_LOG_BYTES

_KEYS = {
    "activity": "concept:name",
    "time": "time:timestamp",
    "start": "start_timestamp",
    "lifecycle": "lifecycle:transition",
    "performer": "org:resource",
}
_CHUNK = 2**20
_LONGEST_TAG = 8 * 2**20
_DEEPEST = 50
_TRACE, _EVENT, _EVENT_ATTRIBUTE = 2, 3, 4
_TOO_LARGE = f"the log is past the size limit of {MAX_LOG_BYTES // 2**20:,} MiB, unpacked"


def read_xes(path: Path, options: ReadingOptions) -> EventLog:
    if "case" in options.columns:
        raise InputError("in XES each trace is a case, so there is no column to name", "--case")
    reader = _Reader(path, options)
    try:
        _check_stated_size(path)
        with gzip.open(path) if _is_packed(path) else path.open("rb") as file:
            size = 0
            while chunk := file.read(_CHUNK):
                if (size := size + len(chunk)) > MAX_LOG_BYTES:
                    raise InputError(_TOO_LARGE, str(path))
                reader.parser.Parse(chunk)
                if size - reader.parser.CurrentByteIndex > _LONGEST_TAG:
                    raise reader.refusal(f"one tag is past the limit of {_LONGEST_TAG // 2**20} MiB")
        reader.parser.Parse(b"", True)
        reader.end_event()
    except expat.ExpatError as error:
        raise xml_error(error, path) from None
    except InputError:
        raise
    except (OSError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise InputError(
            f"cannot read the file: {getattr(error, 'strerror', None) or error}", str(path)
        ) from None
    return reader.builder.finish(reader.traces, reader.keys)


def _is_packed(path: Path) -> bool:
    return path.suffix.casefold() == ".gz"


def _check_stated_size(path: Path) -> None:
    """A gzip file ends with its unpacked size. That can lie, so the bytes are counted as well."""
    size = path.stat().st_size
    if _is_packed(path) and size > 4:
        with path.open("rb") as file:
            is_gzip = file.read(2) == b"\x1f\x8b"
            file.seek(-4, 2)
            stated = int.from_bytes(file.read(), "little")
        # Deflate packs at most 1032 to 1. Beyond that, these bytes are the end of a file cut short.
        size = stated if is_gzip and stated <= 1032 * size else size
    if size > MAX_LOG_BYTES:
        raise InputError(_TOO_LARGE, str(path))


class _Reader:
    def __init__(self, path: Path, options: ReadingOptions) -> None:
        self.keys = {**_KEYS, **options.columns}
        self.builder = LogBuilder(path, options)
        self.traces = 0
        self._path = path
        self._wanted = [self.keys.get(role) for role in (*_KEYS, "cost")]
        self._open_tags: list[str] = []
        self._line = 0
        self._in_trace = False
        self._event: dict[str | None, str] | None = None
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._open
        # Only the depth matters, and a list's own method is far quicker to call than one of ours.
        self.parser.EndElementHandler = self._open_tags.remove
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype

    def refusal(self, cause: str) -> InputError:
        return InputError(cause, f"{self._path}:{self.parser.CurrentLineNumber}")

    def _refuse_doctype(self, *declaration: object) -> None:
        raise self.refusal("XES has no DOCTYPE, and XML entities are never expanded")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._open_tags.append(tag)
        depth = len(self._open_tags)
        if depth == _EVENT_ATTRIBUTE and self._event is not None:
            self._event[attributes.get("key", "")] = attributes.get("value", "")
            return
        if depth <= _EVENT:
            self.end_event()
        name = tag.rpartition(":")[2]
        if name == "event":
            if depth != _EVENT or not self._in_trace:
                raise self.refusal("the event is not directly inside a trace, so it has no case")
            self._event, self._line = {}, self.parser.CurrentLineNumber
        elif depth == _TRACE:
            self._in_trace = name == "trace"
            self.traces += self._in_trace
        elif depth == 1 and name != "log":
            raise self.refusal("this is not an XES log: its root is not <log>")
        elif depth > _DEEPEST:
            raise self.refusal(f"tags are nested past the limit of {_DEEPEST} levels")

    def end_event(self) -> None:
        if (event := self._event) is not None:
            self.builder.add(self._line, self.traces, *[event.get(key, "").strip() for key in self._wanted])
            self._event = None
