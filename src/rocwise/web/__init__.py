"""The local web page: forms in, rendered results out."""
