"""Best paths with no packets: Q-learning, the reward-matrix solver and process mining."""
