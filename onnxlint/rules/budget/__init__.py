"""The `budget` family: a team's limits on the figures that `onnxlint info` shows."""
