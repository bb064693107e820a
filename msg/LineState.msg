# The whole line. States carry their PackML numbers.
uint8 UNKNOWN=0
uint8 CLEARING=1
uint8 STOPPED=2
uint8 STARTING=3
uint8 IDLE=4
uint8 SUSPENDED=5
uint8 EXECUTE=6
uint8 STOPPING=7
uint8 ABORTING=8
uint8 ABORTED=9
uint8 HOLDING=10
uint8 HELD=11
uint8 UNHOLDING=12
uint8 SUSPENDING=13
uint8 UNSUSPENDING=14
uint8 RESETTING=15
uint8 COMPLETING=16
uint8 COMPLETE=17

std_msgs/Header header
uint8 state
float64 belt_position  # the belt travel at which `slabs` are given, m
float64 speed_setting
string model_digest
string model_path
Alarm[] alarms         # the gravest first
Question[] questions
TrackedSlab[] slabs    # on the belt, the foremost first
string in_gripper      # the ID of the slab that the first busy robot carries
PalletState[] pallets
uint64 finished        # slabs put on any pallet since the conveyor node started
float64 throughput     # slabs a second, over the last few
string[] simulated     # the devices that are not real; with any, this is not real production
JobState job
OutletState[] outlets  # in their order along the belt
uint64 refused         # requests and values from a PLC that were refused since the conveyor node started
