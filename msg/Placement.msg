string slab_id
float64 length
float64 width
float64 thickness
float64 mass
Spot pick
Spot place
Obstacle[] obstacles  # the belt with its slabs, and the stack in each of the robot's bays
float64 belt_speed    # zero if the belt stands still until the slab is lifted
float64 pick_from     # the x between which a moving slab may be gripped
float64 pick_to
