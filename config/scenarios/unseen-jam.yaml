about: A slab that the first photo-eye cannot see sticks there, and keeps back all the others.
faults:
  - {kind: missed_edge, slab: 6, eye: 1}
  - {kind: jam, slab: 6, at: 0.18}
