"""Everything that uses rclpy: nodes, message conversion, launch helpers and ROS device drivers."""
