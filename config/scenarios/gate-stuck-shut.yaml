about: A gate stops opening. The slabs that it misses go to review, and another lane takes over.
cell: gates
slabs: 60
faults:
  - {kind: gate_stuck_shut, slab: 20, outlet: 1, duration: 10}
