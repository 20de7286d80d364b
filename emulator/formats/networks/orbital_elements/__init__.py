"""Files of satellites' orbits: two-line element sets, and Orbit Mean-Elements Messages (OMM)."""
