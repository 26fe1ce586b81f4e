"""What people try a model in."""
