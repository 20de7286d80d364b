"""Names of nodes and links: made clean, made unique, and compared."""

import re
import unicodedata
from collections import Counter

from emulator.errors import InputError, quoted
from emulator.network.limits import MAX_NAME_LENGTH


class UniqueNames:
    """Hands out `name`, then `name#2`, `name#3` and so on, avoiding those already taken."""

    def __init__(self, taken: set[str]) -> None:
        self.taken = set(taken)
        self._uses: Counter[str] = Counter()

    def claim(self, stem: str) -> str:
        while True:
            self._uses[stem] += 1
            name = stem if self._uses[stem] == 1 else f"{stem}#{self._uses[stem]}"
            if name not in self.taken:
                self.taken.add(name)
                return name


def clean_name(text: str) -> str:
    """A node's, link's or group's name with its spacing and accents in one form."""
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    if not name:
        raise InputError("a name cannot be empty")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the name {quoted(name)} is past the limit of {MAX_NAME_LENGTH} characters")
    if not name.isprintable() and any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"the name {quoted(name)} holds a control character")
    return name


def likeness(name: str) -> str:
    """Equal for spellings that a reader would take for one name."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;")


def natural_order(name: str) -> str:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def check_spelling(name: str, spellings: dict[str, str]) -> None:
    earlier = spellings.setdefault(likeness(name), name)
    if earlier != name:
        raise InputError(
            f"{quoted(name)} and {quoted(earlier)} differ only in letter case or the like; "
            "spell them alike if they are one node, or rename one"
        )
