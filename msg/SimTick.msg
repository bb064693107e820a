# Simulation only: one step of the world's time. Each node answers with a SimAck.
std_msgs/Header header
uint64 step
string[] conditions  # faults that strike the nodes themselves
float64 clock_offset  # by which the wall clock has been set away from the world's time, s
