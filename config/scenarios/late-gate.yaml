about: A gate's valve is slow, so that it strikes slabs off their middle.
cell: gates
slabs: 60
faults:
  - {kind: late_gate, slab: 20, outlet: 2, amount: 0.15, duration: 4}
