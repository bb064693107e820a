"""The line's logic, which uses no clock, no I/O and no ROS.

`controller/` decides what happens to each slab, and `stations/` carry out its commands. The
modules here are what the two share: messages, settings, labels and timers.
"""
