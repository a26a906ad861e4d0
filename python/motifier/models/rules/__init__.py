"""The rule classifiers: BSC, SCIS and CBA."""
