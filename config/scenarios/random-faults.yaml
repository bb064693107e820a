about: Every kind of mechanical, device, software and clock fault, at random, on plain stone.
slabs: 300
stone: plain
random_faults: 0.05
settings:
  routing:
    - {grade: extra, size: 30x30, pallet: commercial}
    - {grade: commercial, size: 60x40, pallet: large commercial}
    - {grade: low, size: 30x30, pallet: review}
