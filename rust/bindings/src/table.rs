//! Borrows NumPy and SciPy tables as `motifier-table` views.
