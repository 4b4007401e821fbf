"""What one container opens toward SQL databases."""
