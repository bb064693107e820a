"""Texture and colour features for grading: those of the two papers, and our own.

`extractor.py` runs the `families/` that a recipe names. The other modules are the methods.
"""
