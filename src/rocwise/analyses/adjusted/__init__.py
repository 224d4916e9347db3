"""The ROC curve adjusted for covariates."""
