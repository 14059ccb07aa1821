"""Symbolic sizes: their arithmetic, their spelling, and the values that they take."""
