"""Routing without packets: link loads under ECMP, the capacity bound, and the search for metrics."""
