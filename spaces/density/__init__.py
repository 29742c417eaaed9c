"""The `density` kind: a word as a mixture of its contexts' states."""
