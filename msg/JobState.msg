# The job that the next slab will belong to.
string job_id
string product
string stone
string order
string block
string first_slab     # the ID of the slab with which it began; empty until one has come
uint32 earlier_slabs  # slabs of earlier jobs that are still on the line
OrderLine[] progress
string[] suspected    # other products that the last slabs look like
