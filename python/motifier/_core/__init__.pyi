from . import bayes, cba, members, motifs, patterns, reads, records, table, traits, trees

__all__ = [
    "__version__",
    "bayes",
    "cba",
    "members",
    "motifs",
    "patterns",
    "reads",
    "records",
    "table",
    "traits",
    "trees",
]

__version__: str
