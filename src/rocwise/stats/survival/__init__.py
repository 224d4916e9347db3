"""Censoring weights, and the measures that need them."""
