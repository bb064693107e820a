# The first paper's rig, with every device simulated. Copy this file and change what differs.
# Lengths are metres, times seconds, masses kilograms. Paths count from this file's folder.
# docs/settings.md lists every setting, with its unit and limits.

line:
  mode: automatic        # or shadow: only watch and grade
  record: production     # folder of the production record

classifier:
  model: ""              # from `marble-line train`

belt:
  length: 2.2
  speed: 0.3

layout:                  # from the start of the belt
  first_eye: 0.05
  camera: 0.55
  second_eye: 0.9
  labeler: 1.4
  pick: 1.85

slabs:
  thickness: 0.02
  formats:
    - {length: 0.3, width: 0.3}
    - {length: 0.4, width: 0.3}
    - {length: 0.6, width: 0.3}
    - {length: 0.6, width: 0.4}

camera:
  metres_per_pixel: 0.0003
  calibration: ""        # from `marble-line calibrate`

inspection:
  size: 0.002            # allowed error of length and width
  chip: 0.002            # shallowest chip that is a defect
  crack: 0.02            # shortest crack that is a defect

pallets:
  max_count: 60
  max_height: 0.6
  max_mass: 600

# Each grade has its own pallet, and defects go to review, unless a rule says otherwise:
#   - {defect: chip, pallet: recut}
#   - {grade: extra, uniform: 2.5}
routing: []

devices:
  sensors: {backend: sim}
  drive: {backend: sim}
  camera: {backend: sim}
  printer: {backend: sim}
  scanner: {backend: sim}
  robot:
    backend: sim
    lift: least          # only over the belt and the stacks; list all else under `obstacles`
