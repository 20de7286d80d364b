"""Learning paths without packets: distributed Q-learning, the central solver, and process mining."""
