"""From files to counts and vectors: readers, tokeniser, counting, folder sync, watcher and space workers."""
