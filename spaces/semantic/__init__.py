"""The `semantic` kind: PMI under a truncated SVD."""
