about: A lane backs up for a while. Another lane takes its grade, and the belt does not stop.
cell: gates
slabs: 60
faults:
  - {kind: full_lane, slab: 20, outlet: 1, duration: 8}
