# A plant whose PLC owns the belt and its lanes, and asks us for each slab's lane over Modbus TCP.
# The camera is simulated, and `sim` also simulates the PLC. docs/plc.md explains the settings.

line:
  mode: plc

plc:
  lanes: {extra: 1, commercial: 2, low: 3, review: 4}

slabs:
  formats:
    - {length: 0.3, width: 0.3}

belt:                    # only the simulated PLC uses this
  length: 2.6
  speed: 0.6

devices:
  camera: {backend: sim}
  plc:
    backend: modbus
    server: {address: 127.0.0.1}
