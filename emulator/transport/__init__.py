"""Transports, which move a transfer's bytes between two nodes, written against `interface.py`."""
