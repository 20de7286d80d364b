"""The `traffic` section, and the demands that it comes to on a network."""
