"""Equal-cost multipath by hash-threshold (RFC 2992): each next hop has an equal range of the hashes."""

from emulator.network.packet import HASHES, Packet
from emulator.routers.port import Port


def by_hash(next_hops: list[Port], packet: Packet) -> Port:
    """The packet's `tag` keeps its place within that range, and the next split goes by that.

    With one hash throughout, every node would split the conversations as the one before it did.
    """
    key = packet.conversation if packet.tag is None else packet.tag
    chosen: int
    chosen, packet.tag = divmod(key * len(next_hops), HASHES)
    return next_hops[chosen]
