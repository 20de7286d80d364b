"""What passes between a run and the keeper of its daemons."""

from typing import NamedTuple

# These are in the keeper's own mounts.
HOMES = "/run/frr"
# The run's process id, and its nodes' names.
DIRECTORY = f"{HOMES}/qroute.json"
MOST_BYTES = 2**18


def home_of(node: int) -> str:
    return f"{HOMES}/{space_of(node)}"


def space_of(node: int) -> str:
    return f"node{node}"


def interface_of(arc: int) -> str:
    return f"eth{arc // 2}"


class Plug(NamedTuple):
    """Make the interface at which this direction of a link begins."""

    arc: int


class Write(NamedTuple):
    path: str
    text: str


class Start(NamedTuple):
    """A daemon, which is ready once it listens at `socket`."""

    command: list[str]
    socket: str


class Call(NamedTuple):
    """A program that ends by itself. If it fails, the message begins with `about`."""

    command: list[str]
    about: str = ""


class Configure(NamedTuple):
    """A daemon of FRR, by its socket."""

    socket: str
    lines: list[str]


Step = Plug | Write | Start | Call | Configure


class NodeOrder(NamedTuple):
    """A node's steps are taken in turn. Each `boot` has a new namespace, and no steps means its end."""

    node: int
    boot: int
    steps: list[Step]


class NodeReport(NamedTuple):
    """`detail` is an interface's direction and index, a daemon's wait in ns, or what went wrong."""

    node: int
    boot: int
    kind: str
    detail: tuple[int, int] | int | str = ""
