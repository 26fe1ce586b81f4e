"""`search`: the most accurate model that fits a budget of bytes or milliseconds."""
