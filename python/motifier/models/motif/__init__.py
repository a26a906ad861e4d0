"""The motif classifier: profiles, their index, the search and its confidence."""
