# The words of a PLC that leads the line. docs/plc.md describes each.
std_msgs/Header header
uint16 trigger
uint32 trigger_slab
uint16 result_ack
uint16 exit
uint32 exit_slab
uint16 exit_lane
uint16 oldest
uint16 job
uint16 job_product
string job_order
string job_block
uint64 refused  # counts what the server has refused
