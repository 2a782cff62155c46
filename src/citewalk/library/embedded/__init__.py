"""A library in a folder: SQLite, Tantivy and a memory-mapped matrix."""
