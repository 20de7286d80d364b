"""Routers to measure others by. They are handed the map or the demands, as no real router is."""
