about: A gate stays open, and takes a slab of another grade. Its lane is cut back to what is on record.
cell: gates
slabs: 60
faults:
  - {kind: gate_stuck_open, slab: 20, outlet: 1, duration: 5}
