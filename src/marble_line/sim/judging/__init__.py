"""The referee of a simulated shift. It shares no decision with the line, as `make lint` checks."""
