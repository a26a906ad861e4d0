"""Honest estimates of how well a model does."""
