"""The best that any routing could do, by linear programming."""
