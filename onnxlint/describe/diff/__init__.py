"""Comparing two models: in outline, and node by node."""
