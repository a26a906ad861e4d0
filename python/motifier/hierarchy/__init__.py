"""Labels that form a tree: the tree, its metrics, and classifiers that use it."""
