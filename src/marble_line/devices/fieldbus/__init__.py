"""Servers through which a PLC exchanges blocks of 16-bit words with us."""
