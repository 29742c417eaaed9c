"""One module a layout of file. Each has a function that yields documents, and a line in `registry`."""
