"""Satellite constellations: their positions and contacts, as a link schedule."""
