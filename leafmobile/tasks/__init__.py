"""Classification and detection."""
