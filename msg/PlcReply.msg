# Our words for a PLC that leads the line. docs/plc.md describes each.
std_msgs/Header header
bool ready
uint16 seen
uint16 exposed
uint16 result
uint32 result_slab
uint16 result_lane
string result_id
string result_grade
uint16 exit_ack
uint16 job_ack
bool job_refused
uint16 product
