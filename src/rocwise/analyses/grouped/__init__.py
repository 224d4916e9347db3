"""`grouped_auc`: the mean AUC within users or queries."""
