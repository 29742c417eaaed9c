"""Questions about documents: their vectors, and search."""
