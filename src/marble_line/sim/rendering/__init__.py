"""Draws what the simulated camera sees: synthetic stone, grounds and optics."""
