"""Links to a PLC that leads the line. Each file is named after its `devices.plc.backend`."""
