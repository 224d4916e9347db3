"""`columns`: what a file holds."""
