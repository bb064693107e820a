# From the conveyor to a station. It is repeated until answered, and carried out once.
uint8 UNKNOWN=0
uint8 CAPTURE=1
uint8 LABEL=2
uint8 SCAN=3
uint8 PLACE=4
uint8 CANCEL=5
uint8 RESET=6
uint8 LOAD_MODEL=7
uint8 PRINT=8      # a label on the desk printer
uint8 RECOGNISE=9  # whether another model knows the stone of some recent slabs
uint8 DIVERT=10    # into a gate's lane
uint8 PARK=11      # a robot that follows the belt comes back from a stack, to wait above it

string station
uint8 task
string number
string boot       # of the station: one that has restarted ignores its predecessor's commands
string slab_id
float64 earliest  # belt positions between which to act; a pick's place is at this one
float64 latest
string[] text     # a barcode and its label's lines, a model's path and IDs, or a gate
Placement placement  # a capture has only the slab's thickness
