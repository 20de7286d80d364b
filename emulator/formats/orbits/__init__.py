"""Files of satellites' orbits, and tables of ground stations."""
