about: A slab slips back on its way to the gates, into the place of the one behind it.
cell: gates
slabs: 60
faults:
  - {kind: slipping_slab, slab: 20, at: 2.0, amount: 0.5, duration: 0.7}
