"""The default router. docs/routers.md derives it from Q-routing, one part at a time."""

from emulator.routers.learners.q_multipath.router import QMultipath

__all__ = ["QMultipath"]
