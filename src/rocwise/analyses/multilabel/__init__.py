"""`multilabel`: the AUCs of a model with several labels for each row."""
