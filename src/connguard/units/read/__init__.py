"""Units to facts."""
