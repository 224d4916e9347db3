"""The covariate-adjusted ROC curve (Janes and Pepe 2009)."""
