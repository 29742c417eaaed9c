"""Arrays, formulas, compiled loops and workers. Nothing here knows of words or of the index."""
