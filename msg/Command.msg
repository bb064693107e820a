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

string station
uint8 task
string number
string boot       # of the station: one that has restarted ignores its predecessor's commands
string slab_id
float64 earliest  # belt positions between which to capture or label
float64 latest
string[] text     # a barcode and a label's lines, or a model's path and IDs
Placement placement  # a capture has only the slab's thickness
