"""`survival`: time-dependent ROC curves and concordance, under censoring."""
