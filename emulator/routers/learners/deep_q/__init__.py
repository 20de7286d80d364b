"""`deep-q`: Q-routing in which one neural network, shared by all nodes, says what an exit will cost."""

from emulator.routers.learners.deep_q.router import DeepQ

__all__ = ["DeepQ"]
