"""The page that `serve` shows."""
