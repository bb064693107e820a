about: Grey slabs follow the cream ones, and nobody has told the line.
slabs: 16
stone: plain
products:
  crema: {stone: cream}
  gris: {stone: grey, slabs: {thickness: 0.03}}
jobs:
  - {slab: 1, product: crema, order: "4711"}
  - {slab: 7, product: gris, order: "4712", forgotten: true}
