from . import bayes, motifs, patterns, table, trees

__all__ = ["__version__", "bayes", "motifs", "patterns", "table", "trees"]

__version__: str
