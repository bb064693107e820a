std_msgs/Header header
Spot tool
string slab_id  # of the slab that it carries
uint32 robot    # counted from 1
