"""Drivers for label printers. Each file is named after its `devices.printer.backend`."""
