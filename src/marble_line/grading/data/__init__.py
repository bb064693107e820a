"""Reads labelled photos, and measures their features once for training and evaluation."""
