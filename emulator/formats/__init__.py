"""Readers for networks kept outside a scenario, one per format."""
