string slab_id
float64 front       # from the start of the belt, m
float64 length      # zero until measured
float64 width
string grade
string destination  # a pallet's name; empty until decided
string reason       # why it goes to review
string product
float64 thickness
