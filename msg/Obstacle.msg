# Something that stands on the floor, square to the line. Units are metres.
float64 x       # of its centre
float64 y
float64 length  # along x
float64 width
float64 top     # above the floor
