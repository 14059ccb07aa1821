"""What the chosen targets cannot run, or run badly."""
