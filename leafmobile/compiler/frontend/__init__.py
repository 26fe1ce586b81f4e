"""From a PyTorch program to a float graph."""
