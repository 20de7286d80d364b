"""Routing by rates, with no packets: loads, the capacity bound, failure cases and better metrics."""
