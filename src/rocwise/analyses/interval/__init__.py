"""`auc_interval`: the interval of an AUC from a summary."""
