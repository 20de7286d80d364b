"""The sections that describe the network."""
