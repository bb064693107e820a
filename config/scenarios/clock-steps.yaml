about: The wall clock is set back an hour, and later forward a day. Only the record's times change.
faults:
  - {kind: clock_step, slab: 5, at: 0.6, seconds: -3600}
  - {kind: clock_step, slab: 12, at: 1.3, seconds: 86400}
