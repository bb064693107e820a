about: >-
  Four jobs of two stones whose grades have the same names. The conveyor's node dies during one
  changeover and a slab jams during another. Pallets are set aside and put back, and an inspector
  reviews, moves and scraps slabs.
slabs: 48
settings:
  pallets:
    bays: [[1.85, 1], [2.85, 1], [0.85, 1], [1.85, -1], [2.85, -1], [0.85, -1]]
    max_count: 6
  devices:
    desk_printer: {backend: sim}
products:
  crema:
    stone: cream
    slabs: {thickness: 0.02, formats: [{length: 0.6, width: 0.4}]}
  gris:
    stone: grey
    slabs: {thickness: 0.03, formats: [{length: 0.6, width: 0.4}]}
jobs:
  - {slab: 1, product: crema, order: "4711", block: C-12, quantities: [extra=1.2m2, "12"]}
  - {slab: 13, product: gris, order: "4712", block: G-3}
  - {slab: 26, product: gris, order: "4712", block: G-4}
  - {slab: 37, product: crema, order: "4711", block: C-12}
faults:
  - {kind: no_read, slab: 3}
  - {kind: lost_frame, slab: 5}
  - {kind: cracked, slab: 8}
  - {kind: node_death, node: conveyor, slab: 13, at: 0.3, duration: 3}
  - {kind: label_not_stuck, slab: 19}
  - {kind: wrong_read, slab: 21}
  - {kind: jam, slab: 26, at: 0.7}
  - {kind: node_death, node: classifier, slab: 32, at: 0.2, duration: 2}
  - {kind: dropped_slab, slab: 36}
  - {kind: no_read, slab: 41}
operator:
  sets_aside: true
  reviews: true
