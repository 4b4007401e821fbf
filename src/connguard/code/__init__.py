"""Reading values out of source code without running it."""
