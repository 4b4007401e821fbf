"""One reader for each framework that sizes its pools in config files."""
