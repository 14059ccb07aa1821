"""What a model's callers depend on: its inputs and outputs, contracts, and comparing two models."""
