"""One class for each photo."""
