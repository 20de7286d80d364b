"""YAML to plain values. Every scalar stays text, so that nodes called NO, 007 or 1.10 keep their names."""

from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from emulator.errors import InputError, quoted
from emulator.formats.text import read_text
from emulator.network.limits import MAX_DEPTH, MAX_SCENARIO_BYTES, MAX_VALUES

KeyPath = tuple[str | int, ...]

_CORE_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {
    _CORE_TAG + name
    for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map", "merge", "value")
}
_TOO_DEEP = f"values are nested past the limit of {MAX_DEPTH} levels"


def read_yaml(path: Path) -> tuple[Any, dict[KeyPath, str]]:
    """The values, and the file and line of each by its folded path."""
    reader = _Reader(str(path))
    return reader.read(read_text(path, MAX_SCENARIO_BYTES)), reader.places


def fold(path: KeyPath) -> KeyPath:
    return tuple(key.casefold() if isinstance(key, str) else key for key in path)


def read_value(text: str) -> Any:
    """A value typed on the command line."""
    try:
        return _Reader("").read(text)
    except InputError as error:
        raise InputError(error.cause) from None


class _Reader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.places: dict[KeyPath, str] = {}
        self._sizes: dict[int, int] = {}

    def read(self, text: str) -> Any:
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = MAX_DEPTH
        yaml.composer.warn_double_anchors = False
        try:
            # Text copied from a web page has no-break spaces, which YAML takes for letters.
            root = yaml.compose(text.replace("\xa0", " "))
        except MarkedYAMLError as error:
            raise InputError(_cause(error, text), f"{self.file}:{error.problem_mark.line + 1}") from None
        except ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise InputError("the text holds a control character", f"{self.file}:{line}") from None
        except (AssertionError, ValueError, OverflowError) as error:
            # What ruamel raises for an unknown %YAML version or an escape outside Unicode.
            raise InputError(f"not valid YAML: {error}", f"{self.file}:1") from None
        if root is None:
            return None
        self._expanded_size(root, depth=0)
        return self._plain(root, ())

    def _place(self, node: Node) -> str:
        return f"{self.file}:{node.start_mark.line + 1}"

    def _expanded_size(self, node: Node, depth: int) -> int:
        """Counts through aliases without expanding them, so that a bomb costs nothing."""
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP, self._place(node))
        if isinstance(node, ScalarNode):
            return 1 + len(node.value) // 100
        if id(node) not in self._sizes:
            children = node.value if isinstance(node, SequenceNode) else chain.from_iterable(node.value)
            size = self._sizes[id(node)] = 1 + sum(self._expanded_size(one, depth + 1) for one in children)
            if size > MAX_VALUES:
                cause = f"with its aliases expanded, the file is past the limit of {MAX_VALUES:,} values"
                raise InputError(cause, self._place(node))
        return self._sizes[id(node)]

    def _plain(self, node: Node, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH:
            raise InputError(_TOO_DEEP, self._place(node))
        if node.tag not in _PLAIN_TAGS:
            raise InputError(f"the YAML tag {quoted(node.tag)} is not allowed", self._place(node))
        self.places.setdefault(fold(path), self._place(node))
        if isinstance(node, ScalarNode):
            return None if node.tag == _CORE_TAG + "null" else node.value
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*path, index)) for index, item in enumerate(node.value)]
        return {key: self._plain(value, (*path, key)) for key, value in self._entries(node, path).items()}

    def _entries(self, node: Node, path: KeyPath, depth: int = 0) -> dict[str, Node]:
        if not isinstance(node, MappingNode):
            raise InputError("`<<` merges only keys and values", self._place(node))
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP, self._place(node))
        entries: dict[str, Node] = {}
        merged: list[Node] = []
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise InputError("a key must be plain text", self._place(key))
            if key.tag == _CORE_TAG + "merge":
                merged += value.value if isinstance(value, SequenceNode) else [value]
            elif key.value in entries:
                raise InputError(f"the key {quoted(key.value)} is given twice", self._place(key))
            else:
                entries[key.value] = value
                self.places.setdefault(fold((*path, key.value)), self._place(key))
        for other in merged:
            entries = self._entries(other, path, depth + 1) | entries
        return entries


def _cause(error: MarkedYAMLError, text: str) -> str:
    if isinstance(error, MaxDepthExceededError):
        return _TOO_DEEP
    mark = error.problem_mark
    if text[mark.index : mark.index + 1] == "\t":
        return "YAML does not allow a tab here; use spaces"
    if error.context == "while scanning a block scalar":
        return 'a value that starts with > needs quotes, as in ">= 0.99"'
    opened = error.context_mark
    context = f" ({error.context} from line {opened.line + 1})" if error.context and opened else ""
    return f"not valid YAML: {error.problem}{context}"
