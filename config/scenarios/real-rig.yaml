about: >-
  Rollers, a wide-angle lens, shadows, side faces and glare. The flaked slab and the broken one go
  to review.
slabs: 10
rig: {ground: rollers, barrel: 0.12, vignetting: 0.1, shadow: 0.6, side_faces: true, glare: 0.05}
faults:
  - {kind: flaked, slab: 3}
  - {kind: broken, slab: 6}
