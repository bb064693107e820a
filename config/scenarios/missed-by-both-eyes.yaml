about: Neither photo-eye sees the last slab, which runs off the end of the belt.
faults:
  - {kind: missed_edge, slab: 24, eye: 1}
  - {kind: missed_edge, slab: 24, eye: 2}
