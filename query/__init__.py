"""One module a question, and a read-only reader that gathers them."""
