"""Networks as data: topologies, packets, units and best routes. Nothing here runs."""
