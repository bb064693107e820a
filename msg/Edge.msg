# An end of a slab at a photo-eye.
uint8 eye         # 0 before the camera, 1 before the labeler, then the outlets' eyes
bool leading
float64 position  # belt travel, m
