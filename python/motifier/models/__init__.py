"""Each method's model and trainer. None imports scikit-learn."""
