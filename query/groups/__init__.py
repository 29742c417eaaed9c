"""Questions that compare parts of the text."""
