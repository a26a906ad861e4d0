"""Reading sequence files."""
