"""Estimators that work on feature vectors, and their metrics and splitters."""
