"""Descriptions of a model for people: summary, memory, opset changes and drawings."""
