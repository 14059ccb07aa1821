"""The built-in targets, and their data."""
