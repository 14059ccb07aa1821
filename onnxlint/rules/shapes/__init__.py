"""The `shapes` family: shapes that are unknown, stale, or dynamic in name only."""
