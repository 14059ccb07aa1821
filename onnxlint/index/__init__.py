"""The read-only view of a model that every rule shares: graphs, nodes, values and tensors."""
