"""Reading labels, and the tree that they form."""
