"""Drivers for palletizing robots. Each file is named after its `devices.robot.backend`."""
