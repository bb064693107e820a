"""Fits a model to measured photos, and cross-validates it to say what to expect."""
