"""Every public Python call. Each command is a shell on one of them."""
