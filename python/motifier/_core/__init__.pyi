from . import bayes, cba, composition, members, motifs, patterns, records, table, trees

__all__ = [
    "__version__",
    "bayes",
    "cba",
    "composition",
    "members",
    "motifs",
    "patterns",
    "records",
    "table",
    "trees",
]

__version__: str
