"""The monitor, and everything else that a run's summary is made from."""
