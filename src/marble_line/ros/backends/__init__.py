"""Device back ends that speak ROS.

A station calls its device from its own thread while another spins the node, so these wait on
what their callbacks leave for them, and never spin.
"""
