"""One module a layout of file. Each has a `READER`, and a line in `registry`."""
