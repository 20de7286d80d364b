"""A node and its parts: the packets that it holds or has yet to serve, and the reading of its routes."""

from emulator.engine.node.node import Node, call_router

__all__ = ["Node", "call_router"]
