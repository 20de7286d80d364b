"""A link-state database, whichever protocol and maker it came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from emulator.errors import InputError

ISIS, OSPF = "IS-IS", "OSPF"
# RFC 5120, section 7.5.
STANDARD = 0
TOPOLOGIES = {STANDARD: "standard", 2: "ipv6", 3: "ipv4-multicast", 4: "ipv6-multicast"}


@dataclass(slots=True)
class HalfLink:
    """One direction of a link, as its near end advertises it. `bandwidth` is in bit/s, and `delay` in ns."""

    line: int
    neighbour: str = ""
    metric: int = 0
    to_lan: bool = False
    is_virtual: bool = False
    address: str | None = None
    remote_address: str | None = None
    # The numbers that stand in for addresses on an unnumbered link.
    index: str | None = None
    remote_index: str | None = None
    bandwidth: float | None = None
    delay: int | None = None
    groups: tuple[str, ...] = ()


@dataclass
class Advertiser:
    """A router or a LAN. `aliases` are its system id, router id and the like."""

    line: int
    adjacencies: list[HalfLink] = field(default_factory=list)
    is_overloaded: bool = False
    aliases: set[str] = field(default_factory=set)
    has_hostname: bool = False


class Scope(NamedTuple):
    """What tells a dump's databases apart. Whatever the dump does not say is empty."""

    protocol: str
    instance: str = ""
    vrf: str = ""
    level: str = ""
    area: str = ""
    topology: str = ""

    def __str__(self) -> str:
        parts = [f"{key} {value}" for key, value in self._asdict().items() if value and key != "protocol"]
        return " ".join([self.protocol, *parts])


@dataclass
class Database:
    """Routers and LANs by name. `gaps` are the signs that it is not whole.

    A `fault` matters only if this is the database that is chosen.
    """

    scope: Scope
    routers: dict[str, Advertiser] = field(default_factory=dict)
    lans: dict[str, Advertiser] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: InputError | None = None

    @property
    def absent(self) -> dict[str, int]:
        """The routers and LANs that others name but that have no entry, each with a line that names it."""
        return {
            one.neighbour: one.line
            for advertiser in (*self.routers.values(), *self.lans.values())
            for one in advertiser.adjacencies
            if one.neighbour not in (self.lans if one.to_lan else self.routers)
        }


def topology_name(number: int) -> str:
    return TOPOLOGIES.get(number, str(number))
