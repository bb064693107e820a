# The gates, in the order of the settings.
std_msgs/Header header
bool[] open  # as each has been told
bool[] full  # its lane
