"""The `hygiene` family: what does no harm when the model runs, but is better gone."""
