"""Which units run together."""
