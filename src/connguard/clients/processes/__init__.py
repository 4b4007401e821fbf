"""How many processes and threads a container runs."""
