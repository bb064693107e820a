"""Find the slab in a picture, trace its outline, and straighten its face."""
