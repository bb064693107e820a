string pallet_id
uint32 bay           # from 1
string destination
float64 slab_length  # zero on the review pallet, which takes any size
float64 slab_width
uint32 count
uint32 in_flight     # on their way to it
uint32 capacity
float64 mass
string product
string order
string block
float64 slab_thickness
