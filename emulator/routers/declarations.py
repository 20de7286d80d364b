"""The one place where what a router needs is worked out from the hooks that it defines."""


class IfDefined:
    """A class's flag that is true if it has a hook of its own, unless the class sets the flag itself."""

    def __init__(self, hook: str) -> None:
        self._hook = hook

    def __set_name__(self, interface: type, name: str) -> None:
        self._unused = getattr(interface, self._hook)

    def __get__(self, instance: object, kind: type) -> bool:
        return getattr(kind, self._hook) is not self._unused
