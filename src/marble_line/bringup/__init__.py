"""Starts a line: its settings as a whole, how its stations are built, its nodes, and `check`."""
