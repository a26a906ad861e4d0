"""Reading tables of features and of scores."""
