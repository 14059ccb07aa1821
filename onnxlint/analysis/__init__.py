"""Facts that travel along a graph's edges."""
