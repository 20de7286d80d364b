"""What a run does besides playing packets: settling before, skipping between and the run-out after."""
