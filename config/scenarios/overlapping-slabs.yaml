about: A slab rides up on the one ahead, and the two look like one.
faults:
  - {kind: overlapping, slab: 6, amount: 0.2}
operator:
  answers:
    TRACKING_LOST: [belt_cleared, restart]
