"""Reading sequences, tables and labels as people save them."""
