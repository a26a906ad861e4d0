"""Makes a flat model hierarchical."""
