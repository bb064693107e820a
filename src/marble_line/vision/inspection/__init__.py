"""Measures a slab that has been found: size, cracks, shade and similarity to other slabs."""
