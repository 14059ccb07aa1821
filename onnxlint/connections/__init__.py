"""Holding one model's outputs to the inputs of the models that they are fed to."""
