"""What a plugin is made of: rules, reporters and targets, and the data that they exchange."""
