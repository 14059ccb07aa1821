"""A target: a runtime that models are checked for."""


class Target:
    name: str  # What `--target` calls it.
