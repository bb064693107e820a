about: >-
  The operator says that a dropped slab is on its pallet. The line believes it, so the referee
  objects and the run fails.
faults:
  - {kind: dropped_slab, slab: 6}
  - {kind: wrong_answer, slab: 6}
