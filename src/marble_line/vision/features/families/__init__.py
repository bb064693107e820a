"""Feature families. Each module is one, and recipes name it with `-` in place of `_`.

A family is a function `measure(rgb, extractor) -> {name: value}` that gives the same names for
every photo. Names of the form `part/name` divide it into parts, which the `kernel` classifier
weights separately.
"""
