"""The one place where what a router needs is worked out from the hooks that it defines."""

from typing import Any


class IfDefined:
    """A class's flag that is true if it has a hook of its own, unless the class sets the flag itself."""

    def __init__(self, hook: str) -> None:
        self._hook = hook

    def __set_name__(self, interface: type, name: str) -> None:
        self._unused = getattr(interface, self._hook)

    def __get__(self, instance: object, kind: type) -> bool:
        return getattr(kind, self._hook) is not self._unused


class NotInherited:
    """A flag that is true of the class that has it, and false of its subclasses.

    A built-in router's `exit_table` would bypass whatever a subclass does in `forward` or `next_hop`.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner

    def __get__(self, instance: object, kind: type) -> bool:
        return kind is self._owner


class IfUnchanging:
    """True of a router that has the start-up map and listens for nothing, unless its class sets the flag."""

    def __set_name__(self, interface: type, name: str) -> None:
        self._unused = {hook: getattr(interface, hook) for hook in ("on_signal", "on_message", "on_packet")}

    def __get__(self, instance: object, kind: Any) -> bool:
        is_deaf = all(getattr(kind, hook) is unused for hook, unused in self._unused.items())
        return is_deaf and kind.sees == "start-up map"
