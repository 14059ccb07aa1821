"""Facts that travel along a graph's edges: one engine, and a file for each kind of fact."""
