"""One module a layout of file. Each turns text into documents."""
