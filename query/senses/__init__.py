"""A word's senses."""
