"""Samples that stay outside memory, and are counted a range of scores at a time."""
