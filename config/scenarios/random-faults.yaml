about: Every kind of mechanical, device, software and clock fault, at random, on plain stone.
slabs: 300
stone: plain
random_faults: 0.05
