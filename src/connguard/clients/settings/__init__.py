"""What a container's variables, flags and mounted files say about SQL."""
