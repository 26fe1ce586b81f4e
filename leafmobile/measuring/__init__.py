"""How much of each leaf is diseased."""
