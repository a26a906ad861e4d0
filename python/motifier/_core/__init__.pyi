from . import bayes, composition, motifs, patterns, records, table, trees

__all__ = ["__version__", "bayes", "composition", "motifs", "patterns", "records", "table", "trees"]

__version__: str
