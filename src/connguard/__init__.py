"""Checks that a fleet's worst-case database connections fit the server's ceiling."""

__version__ = "0.2.0"
