about: One of three robots loses its power with a slab in hand. The other two carry on.
cell: three-gantries
slabs: 40
faults:
  - {kind: robot_death, slab: 10, duration: 20}
