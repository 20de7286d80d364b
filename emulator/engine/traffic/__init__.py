"""What is offered to the network: packets at a rate, traces and transfers."""
