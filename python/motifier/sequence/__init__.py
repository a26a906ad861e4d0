"""Classifiers of protein and nucleotide sequences."""
