"""From a PyTorch program to a verified file in any of four formats."""
