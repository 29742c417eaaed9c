"""Files and folders, as a client of the writer: scan, plan, sync and watch."""
