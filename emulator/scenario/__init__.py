"""From a scenario as written to a checked plan that the engine can run."""
