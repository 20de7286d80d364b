"""A run as it is kept: its timeline, and the run folder."""
