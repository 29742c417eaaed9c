"""The `random` kind: Random Indexing."""
