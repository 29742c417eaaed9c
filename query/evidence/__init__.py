"""The text behind an answer: lines and collocates."""
