"""What a run does besides playing packets: settling before, skipping between and draining after."""
