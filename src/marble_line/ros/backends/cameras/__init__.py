"""Cameras that publish over ROS. Each file is named after its `devices.camera.backend`."""
