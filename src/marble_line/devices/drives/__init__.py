"""Drivers for the belt's drive. Each file is named after its `devices.drive.backend`."""
