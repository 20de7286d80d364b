"""The search for link metrics that spread the load, and what it is used for."""
