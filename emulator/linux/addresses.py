"""The IPv4 addresses of a run. RFC 2544 sets them aside for benchmarks, so no real host has them."""

from ipaddress import IPv4Address, IPv4Network

NETWORK = IPv4Network("198.18.0.0/15")
FIRST_NODE = int(NETWORK.network_address) + 1
PORTS = IPv4Network("198.19.0.0/16")


def address_of(node: int) -> str:
    return str(IPv4Address(FIRST_NODE + node))


def port_address(arc: int) -> str:
    """Of the end at which this direction of a link begins. The two ends make a /31."""
    return str(PORTS[arc])
