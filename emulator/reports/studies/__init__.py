"""Tables, figures and pages of `compare`, `whatif` and `capacity`."""
