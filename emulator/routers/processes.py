"""What the engine needs of routers that are real processes, and so keep to the wall clock."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from emulator.network.topology import Link, Topology
from emulator.routers.interface import Router
from emulator.routers.shared import SharedState


class Blueprint(NamedTuple):
    """A run's network. `links` has those that events add, and `metrics` are those that events set."""

    topology: Topology
    links: list[Link]
    metrics: list[float]


class Deed(NamedTuple):
    """Something that a node's process has done, which `carry_out` makes part of the run.

    It `is_reaction` if it follows from news, as a new route does and a hello does not.
    """

    node: int
    carry_out: Callable[[], object]
    is_reaction: bool


class Processes(SharedState):
    """The `Shared` of such a router, which counts in its own `news` each thing that it may react to."""

    is_order_free = True
    # It is readable when there are deeds.
    file: int
    # What runs, with its version.
    software: str
    # Whether traffic has begun.
    is_under_way = False
    # Since then, the most ns that a process has waited for a processor within a moment.
    longest_wait = 0
    # If set, it is told of each frame that arrives, with its direction's number.
    on_frame: Callable[[int, bytes], None] | None = None

    @classmethod
    def joins_nodes(cls) -> bool:
        return False

    @classmethod
    def check_network(cls, settings: Any, blueprint: Blueprint) -> Iterable[str]:
        """Refuses what it cannot run, and returns notes."""
        raise NotImplementedError

    @classmethod
    def check_machine(cls) -> None:
        raise NotImplementedError

    def open(self, blueprint: Blueprint) -> None:
        """Before any node boots."""

    def close(self) -> None:
        """Ends every process."""

    def deeds(self) -> Iterator[Deed]:
        """Since the last call. Raises RunError if a process has failed."""
        raise NotImplementedError

    def halt(self, node: int) -> None:
        """It has crashed, now or earlier."""

    def is_still(self) -> bool:
        """Whether all have started, and have had no news for longer than they take to act on any."""
        raise NotImplementedError

    def warnings(self) -> Iterable[str]:
        return ()


def is_real(kind: type[Router]) -> bool:
    return issubclass(kind.Shared, Processes)
