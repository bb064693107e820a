"""Drivers for the photo-eyes and encoder. Each is named after its `devices.sensors.backend`."""
