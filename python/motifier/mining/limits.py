"""The limits on mining. `--help` imports this module."""

MAX_PATTERNS = 20_000_000
"""The default of ``max_patterns``."""

MAX_INSTANCES = 1_000_000
"""The most instances of one pattern in one sequence that are listed."""
