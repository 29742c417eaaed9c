"""One worker for each kind of space, over pure formulas."""
