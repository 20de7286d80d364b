"""The `events` section, and the state of the network that it leads to."""
