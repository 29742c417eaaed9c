"""Scoring against test sets."""
