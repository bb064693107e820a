"""Pictures for people, which show what was found or measured on a slab."""
