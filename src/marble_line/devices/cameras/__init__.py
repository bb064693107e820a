"""Drivers for cameras. Each file is named after its `devices.camera.backend`."""
