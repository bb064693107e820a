"""The conveyor controller, which follows every slab from the photo-eye to its pallet.

Start with `slab.py` for a slab's stages, and `sequencer.py` for what happens in each.
`dispatcher.py` then shares the slabs among the robots and gates.
"""
