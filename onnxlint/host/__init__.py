"""Configuration, plugins, rule selection, the one pass, suppression, and many files."""
