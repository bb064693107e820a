string slab_id
float64 length
float64 width
float64 thickness
float64 mass
Spot pick
Spot place


Obstacle[] obstacles  # the belt with its slabs, and the stack in each bay
