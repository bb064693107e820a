# A sorting line for 30 x 30 cm tiles: seven pushers on a belt that never waits, and no robot.
# Every device is simulated. docs/outlets.md explains the settings.

line:
  failures_in_a_row: 12  # which is five seconds at this pace

belt:
  length: 9.5
  width: 0.5
  speed: 1.45
  braking: 3.0

layout:
  first_eye: 0.05
  camera: 0.7
  second_eye: 1.1
  labeler: 1.6           # not used while there is no printer
  end_eye: 8.6

tracking:
  poll: 0.01
  min_gap: 0.12

slabs:
  formats:
    - {length: 0.3, width: 0.3}

# Any lane but the last takes whichever grade needs one, so a full pallet stops nothing.
gates:
  - {at: 3.6, bay: 1, delay: 0.1}
  - {at: 4.2, bay: 2, delay: 0.1}
  - {at: 4.8, bay: 3, delay: 0.1}
  - {at: 5.4, bay: 4, delay: 0.1}
  - {at: 6.0, bay: 5, delay: 0.1}
  - {at: 6.6, bay: 6, delay: 0.1}
  - {at: 7.7, bay: 7, delay: 0.1, destination: review}

pallets:
  bays: [[3.6, 1.2], [4.2, -1.2], [4.8, 1.2], [5.4, -1.2], [6.0, 1.2], [6.6, -1.2], [7.7, 1.2]]
  max_count: 120

devices:
  sensors: {backend: sim}
  drive: {backend: sim}
  camera: {backend: sim}
  printer: {backend: none}
  scanner: {backend: none}
  gates: {backend: sim}
