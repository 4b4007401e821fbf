"""Moved to entry_points."""

from connguard.clients.source.entry_points import files_of_handler

__all__ = ["files_of_handler"]
