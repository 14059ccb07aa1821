"""The `export` family: slips in exporting that leave a valid model with the wrong meaning."""
