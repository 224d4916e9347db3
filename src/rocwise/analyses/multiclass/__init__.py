"""`multiclass`: the AUCs of a model with several classes."""
