"""Documents, their words and their fields, and the readers that find them in files."""
