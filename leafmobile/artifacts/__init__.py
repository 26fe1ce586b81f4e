"""What users store: cards, run folders and exported files."""
