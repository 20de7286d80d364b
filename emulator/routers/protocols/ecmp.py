"""Equal-cost multipath by hash-threshold (RFC 2992): each next hop has an equal range of the hashes."""

from emulator.network.packet import HASHES, Packet
from emulator.routers.port import Port


def by_hash(next_hops: list[Port], packet: Packet, node: int) -> Port:
    """The packet's `tag` keeps its place within that range, and the next split goes by that.

    With one hash throughout, every node would split the conversations as the one before it did. The tag also
    keeps each node's key, as a packet that comes round a loop must be sent the same way again.
    """
    tag: tuple[int, dict[int, int]] = packet.tag or (packet.conversation, {})
    key, keys = tag
    # Back at a node, the packet is as it was there before.
    while node in keys:
        _, key = keys.popitem()
    keys[node] = key
    chosen, place = divmod(key * len(next_hops), HASHES)
    packet.tag = place, keys
    return next_hops[chosen]
