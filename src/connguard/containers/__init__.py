"""What any container is and runs: its image, start command, flags and endpoints."""
