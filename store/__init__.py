"""All SQL, transactions, locking and the read cache."""
