//! A borrowed view of a dense or sparse table.
