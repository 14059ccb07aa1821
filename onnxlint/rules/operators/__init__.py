"""The `operators` family: operators that are missing, or that a team does not allow."""
