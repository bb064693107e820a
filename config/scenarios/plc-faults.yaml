about: A PLC leads. Its link is lost and then slow, it restarts, and so does our side.
cell: plc-modbus
slabs: 100
faults:
  - {kind: lost_link, slab: 10, duration: 4}
  - {kind: slow_link, slab: 25, duration: 1.5}
  - {kind: plc_restart, slab: 40, duration: 2}
  - {kind: power_cut, slab: 55, duration: 3}
  - {kind: late_grade, slab: 70, duration: 4}
