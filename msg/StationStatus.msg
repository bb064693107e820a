# A station's heartbeat.
std_msgs/Header header
string station
string boot          # changes when the station restarts
string problem       # why it is not ready; empty when it is
string warning
string model_digest  # from the classifier
string model_lineage # shared by the models that descend from one another
string job_id        # for which that model was loaded; empty for the one in the settings
