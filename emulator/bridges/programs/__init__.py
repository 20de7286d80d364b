"""Real programs on the emulated network, through TUN devices."""
