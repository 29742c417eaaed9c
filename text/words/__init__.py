"""What a word is, and how it is spelt. One rule serves the text and the queries."""
