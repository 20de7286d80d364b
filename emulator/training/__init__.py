"""Q-learning without packets: distributed training, and the reward-matrix solver."""
