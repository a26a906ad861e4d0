"""The density model: a classifier of traits."""
