"""Drivers for barcode readers. Each file is named after its `devices.scanner.backend`."""
