"""The one writer: it takes documents in and out, counts, refreshes the spaces, and commits.

`folders` and `adding` are its two clients.
"""
