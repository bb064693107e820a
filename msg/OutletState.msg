# A place where slabs leave the belt: a robot or a gate.
string name      # such as "robot 2" or "gate 5"
float64 place    # from the start of the belt, m
string state     # ready, busy, lane full, finishing, paused or stopped
string problem   # why it is stopped
string slab_id   # of the slab that it has been told to take
uint64 finished  # slabs that left by it since the conveyor node started
