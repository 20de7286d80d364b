"""What each failure does to a network's loads, losses and delays."""
