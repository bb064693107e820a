"""Works on whole camera frames: one slab from each frame, and the calibration procedure."""
