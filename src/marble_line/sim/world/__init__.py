"""The simulated factory floor: the belt, slabs, devices, faults and the operator."""
