"""The ROS nodes. `ros/runtime.py` lists which class runs under which name."""
