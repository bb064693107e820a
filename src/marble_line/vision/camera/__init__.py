"""Describes the camera: calibration, lens, lighting and pixel formats."""
