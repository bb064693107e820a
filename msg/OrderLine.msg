# How much of one grade an order asks for, and how much lies on its pallets.
string grade  # empty if every grade counts
string unit   # pieces or m2
float64 ordered
float64 made
