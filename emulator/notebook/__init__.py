"""The commands beyond `run`, as Python calls that also work inside a running event loop."""
