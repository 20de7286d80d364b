"""The `history` section: matrices, traces and outage logs, put on the run's clock."""
