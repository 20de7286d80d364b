"""The live view: its server, and the controller that steers the run."""
