"""A traffic entry that is made of TCP transfers: its keys, its limits and its figures."""
