"""Robots that are commanded over ROS. Each file is named after its `devices.robot.backend`."""
