"""`compare` and `compare_groups`: differences between curves."""
