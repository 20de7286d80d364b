"""Outage logs: alarms and tickets."""
