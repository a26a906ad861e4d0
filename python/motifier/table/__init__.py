"""Classifiers for tables of nominal and numeric columns."""
