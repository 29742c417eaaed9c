"""Parsers for the files that users bring. They know nothing of the index."""
