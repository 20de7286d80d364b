"""Real programs and outside learners on the emulated network."""
