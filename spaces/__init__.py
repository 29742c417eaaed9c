"""The kinds of space. Each keeps its options, fitting and scoring together, and no code outside asks which it has."""
