"""A text as a stream of tokens that know their line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from emulator.errors import InputError, quoted
from emulator.formats.text import read_text
from emulator.network.limits import MAX_NETWORK_BYTES, MAX_TOKENS

END = "end"
_ROUGH_TOKEN = re.compile(r"[\w.]+|\S")


class Tokens:
    """`pattern` has a named group for each kind of token, and `skip` for spaces and comments."""

    def __init__(self, path: Path, pattern: re.Pattern[str]) -> None:
        self.path = path
        self._stream = self._scan(read_text(path, MAX_NETWORK_BYTES), pattern)
        self.kind, self.text, self.line = next(self._stream)

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    def take(self, *kinds: str, expected: str) -> str:
        if self.kind not in kinds:
            raise self.unexpected(expected)
        text = self.text
        self.kind, self.text, self.line = next(self._stream)
        return text

    def accept(self, *marks: str) -> str | None:
        """Take the next token only if it is one of these marks."""
        return self.take("mark", expected="") if self.kind == "mark" and self.text in marks else None

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(repr(mark))

    def unexpected(self, expected: str) -> InputError:
        if self.kind == END:
            return InputError(f"the file ends where {expected} should come; is it cut short?", self.where)
        return InputError(f"expected {expected}, not {quoted(self.text)}", self.where)

    def _scan(self, text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, str, int]]:
        if excess := next(islice(_ROUGH_TOKEN.finditer(text), MAX_TOKENS, None), None):
            line = text.count("\n", 0, excess.start()) + 1
            raise InputError(f"the file is past the limit of {MAX_TOKENS:,} words", f"{self.path}:{line}")
        position, line = 0, 1
        while position < len(text):
            if not (match := pattern.match(text, position)):
                stray = text[position]
                cause = (
                    "a quotation mark is not closed" if stray == '"' else f"did not expect {quoted(stray)}"
                )
                raise InputError(cause, f"{self.path}:{line}")
            if (kind := match.lastgroup or "skip") != "skip":
                yield kind, match[kind], line
            line += match[0].count("\n")
            position = match.end()
        while True:
            yield END, "", line - text.endswith("\n")
