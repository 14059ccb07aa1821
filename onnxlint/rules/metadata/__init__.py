"""The `metadata` family: what a team requires of the metadata, and whether it fits the model."""
