"""A file to a proto without its weights, and the weights on demand."""
