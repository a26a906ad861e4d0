from . import bayes, composition, motifs, patterns, table, trees

__all__ = ["__version__", "bayes", "composition", "motifs", "patterns", "table", "trees"]

__version__: str
