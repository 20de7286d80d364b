"""Routers that learn from the traffic that they carry."""
