"""What a network went through: demand matrices, packet traces and outage logs."""
