# Three gantries like the one in line.yaml, which pick from a moving belt, and a gate for review.
# Every device is simulated. docs/outlets.md explains the settings.

belt:
  length: 15.0
  speed: 0.46
  braking: 2.0

layout:
  first_eye: 0.05
  camera: 0.55
  second_eye: 0.9
  labeler: 1.4
  scanner: 1.8
  end_eye: 14.7

tracking:
  min_gap: 0.13

robots:
  - {pick: 3.4, reach: 1.4, eye: 5.45, space: [2.4, 5.6], follows_belt: true, lead_time: 2.8}
  - {pick: 7.0, reach: 1.4, eye: 9.05, space: [6.0, 9.2], follows_belt: true, lead_time: 2.8}
  - {pick: 10.6, reach: 1.8, eye: 13.05, space: [9.6, 13.2], follows_belt: true, lead_time: 2.8}

gates:
  - {at: 13.8, bay: 1, destination: review}

pallets:
  bays:
    - [13.8, 1.2]
    - [3.1, 0.8]
    - [4, 0.8]
    - [4.9, 0.8]
    - [3.1, -0.8]
    - [4, -0.8]
    - [4.9, -0.8]
    - [3.1, 1.5]
    - [4, 1.5]
    - [4.9, 1.5]
    - [3.1, -1.5]
    - [4, -1.5]
    - [4.9, -1.5]
    - [4, 2.2]
    - [4, -2.2]
    - [6.7, 0.8]
    - [7.6, 0.8]
    - [8.5, 0.8]
    - [6.7, -0.8]
    - [7.6, -0.8]
    - [8.5, -0.8]
    - [6.7, 1.5]
    - [7.6, 1.5]
    - [8.5, 1.5]
    - [6.7, -1.5]
    - [7.6, -1.5]
    - [8.5, -1.5]
    - [7.6, 2.2]
    - [7.6, -2.2]
    - [10.3, 0.8]
    - [11.2, 0.8]
    - [12.1, 0.8]
    - [10.3, -0.8]
    - [11.2, -0.8]
    - [12.1, -0.8]
    - [10.3, 1.5]
    - [11.2, 1.5]
    - [12.1, 1.5]
    - [10.3, -1.5]
    - [11.2, -1.5]
    - [12.1, -1.5]
    - [11.2, 2.2]
    - [11.2, -2.2]

devices:
  sensors: {backend: sim}
  drive: {backend: sim}
  camera: {backend: sim}
  printer: {backend: sim}
  scanner: {backend: sim}
  gates: {backend: sim}
  robot:
    backend: sim
    lift: least
