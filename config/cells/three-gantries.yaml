# Three gantries like the one in line.yaml, which pick from a moving belt, and a gate for review.
# Every device is simulated. docs/outlets.md explains the settings.

belt:
  length: 17.5
  width: 0.5
  speed: 0.47
  braking: 2.5

layout:
  first_eye: 0.05
  camera: 0.55
  second_eye: 0.9
  labeler: 1.4
  scanner: 1.8
  end_eye: 17.18

tracking:
  min_gap: 0.13

# The last robot reaches furthest, since the belt must stop for any slab that it cannot catch.
robots:
  - pick: 3.5
    reach: 1.5
    eye: 5.68
    space: [2.5, 6.4]
    follows_belt: true
    lead_time: 2.8
    waiting_lead_time: 1.6
  - pick: 7.7
    reach: 1.5
    eye: 9.88
    space: [6.7, 10.6]
    follows_belt: true
    lead_time: 2.8
    waiting_lead_time: 1.6
  - pick: 11.7
    reach: 3.2
    eye: 15.58
    space: [11.1, 15.63]
    follows_belt: true
    lead_time: 3.6
    waiting_lead_time: 2.2

gates:
  - {at: 16.23, bay: 1, destination: review, kind: diverter}

pallets:
  deck: 0.5              # on stands, so that a half-built stack is level with the belt
  bays: [                # the review lane's, and then fourteen for each robot
    [16.23, 1.2],
    [3.34, 0.58], [4.2, 0.58], [5.06, 0.58], [3.34, -0.58], [4.2, -0.58], [5.06, -0.58],
    [3.34, 1.24], [4.2, 1.24], [5.06, 1.24], [3.34, -1.24], [4.2, -1.24], [5.06, -1.24],
    [5.92, 0.58], [5.92, -0.58],
    [7.54, 0.58], [8.4, 0.58], [9.26, 0.58], [7.54, -0.58], [8.4, -0.58], [9.26, -0.58],
    [7.54, 1.24], [8.4, 1.24], [9.26, 1.24], [7.54, -1.24], [8.4, -1.24], [9.26, -1.24],
    [10.12, 0.58], [10.12, -0.58],
    [12.24, 0.58], [13.1, 0.58], [13.96, 0.58], [12.24, -0.58], [13.1, -0.58], [13.96, -0.58],
    [12.24, 1.24], [13.1, 1.24], [13.96, 1.24], [12.24, -1.24], [13.1, -1.24], [13.96, -1.24],
    [14.82, 0.58], [14.82, -0.58],
  ]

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
    dwell: 0.11
