"""Compares recipes and explains grades: the `evaluate` command's tables and plots."""
