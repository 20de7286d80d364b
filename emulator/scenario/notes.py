"""What the user should be told of how their input was read."""

from collections.abc import Iterable, Iterator


class Notes:
    """Each note once, in the order in which they came up."""

    def __init__(self, notes: Iterable[str] = ()) -> None:
        self._notes = dict.fromkeys(notes)

    def add(self, *notes: str) -> None:
        self._notes.update(dict.fromkeys(notes))

    def __iter__(self) -> Iterator[str]:
        return iter(self._notes)
