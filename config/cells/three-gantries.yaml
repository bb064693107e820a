# Three gantries like the one in line.yaml, which pick from a moving belt, and a gate for review.
# Every device is simulated. docs/outlets.md explains the settings.

belt:
  length: 17.5
  width: 0.5
  speed: 0.46
  braking: 2.5

layout:
  first_eye: 0.05
  camera: 0.55
  second_eye: 0.9
  labeler: 1.4
  scanner: 1.8
  end_eye: 17.2

tracking:
  min_gap: 0.13

# The last robot reaches furthest, since the belt must stop for any slab that it cannot catch.
robots:
  - pick: 3.5
    reach: 1.5
    eye: 5.68
    space: [2.6, 6.6]
    follows_belt: true
    lead_time: 2.8
    waiting_lead_time: 1.6
  - pick: 7.7
    reach: 1.5
    eye: 9.88
    space: [6.8, 10.8]
    follows_belt: true
    lead_time: 2.8
    waiting_lead_time: 1.6
  - pick: 11.7
    reach: 3.2
    eye: 15.58
    space: [11.0, 15.6]
    follows_belt: true
    lead_time: 3.6
    waiting_lead_time: 2.2

gates:
  - {at: 16.25, bay: 1, destination: review, kind: diverter}

pallets:
  deck: 0.5              # on stands, so that a half-built stack is level with the belt
  bays: [                # the review lane's, and then fourteen for each robot
    [16.25, 1.2],
    [3.33, 0.62], [4.2, 0.62], [5.07, 0.62], [3.33, -0.62], [4.2, -0.62], [5.07, -0.62], [3.33, 1.3],
    [4.2, 1.3], [5.07, 1.3], [3.33, -1.3], [4.2, -1.3], [5.07, -1.3], [5.94, 0.62], [5.94, -0.62],
    [7.53, 0.62], [8.4, 0.62], [9.27, 0.62], [7.53, -0.62], [8.4, -0.62], [9.27, -0.62], [7.53, 1.3],
    [8.4, 1.3], [9.27, 1.3], [7.53, -1.3], [8.4, -1.3], [9.27, -1.3], [10.14, 0.62], [10.14, -0.62],
    [11.73, 0.62], [12.6, 0.62], [13.47, 0.62], [11.73, -0.62], [12.6, -0.62], [13.47, -0.62], [11.73, 1.3],
    [12.6, 1.3], [13.47, 1.3], [11.73, -1.3], [12.6, -1.3], [13.47, -1.3], [14.34, 0.62], [14.34, -0.62],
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
