"""Topology files: one reader per format, and the exports."""
