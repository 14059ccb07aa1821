"""The `weights` family: stored numbers that make a model run and be wrong."""
