"""What several families use to read operands, to state results and to follow elements."""
