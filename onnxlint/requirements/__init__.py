"""What a model needs of its inputs: collected from its nodes, simplified, and put to the test."""
