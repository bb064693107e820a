"""Gates that are switched over ROS. Each file is named after its `devices.gates.backend`."""
