//! The motif classifier: pattern index, consensus check and scanning.
