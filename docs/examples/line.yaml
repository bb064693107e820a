# A line with real devices. The addresses are placeholders. Every device must name its backend.

classifier:
  model: model.marble

pallets:
  turn: false               # this gantry has three axes

devices:
  sensors:
    backend: modbus
    address: 192.0.2.10     # port 502 unless given
    eye_inputs: [0, 1]
    safe_input: 2
    metres_per_count: 0.0005
    encoder_register: 0x10
  drive:
    backend: toshiba
    address: /dev/ttyUSB0
    full_speed: 0.5         # measured on the belt at 50 Hz
  camera:
    backend: basler
    exposure: 0.001
  printer:
    backend: zpl
    address: 192.0.2.11     # port 9100 unless given
    dpi: 300
  scanner:
    backend: line
    address: 192.0.2.12:9004
  robot:
    backend: gcode
    address: /dev/ttyACM0
    origin: [4.0, 2.0, 1.2]
