"""Checked rows of two classes, in memory or in parts, as counted scores with their covariance."""
