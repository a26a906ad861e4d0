"""What models take: records, packed sequences, tables with their schema, and the class tree."""
