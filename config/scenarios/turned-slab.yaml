about: A slab turns on the belt, so that no gripper seals on it.
cell: three-gantries
slabs: 40
faults:
  - {kind: turned_slab, slab: 25, at: 2.5}
