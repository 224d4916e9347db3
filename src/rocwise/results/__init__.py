"""Immutable results; each describes itself once as a Document."""
