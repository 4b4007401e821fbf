"""Which folder a container's code is in."""
