"""Drivers for sorting gates. Each file is named after its `devices.gates.backend`."""
