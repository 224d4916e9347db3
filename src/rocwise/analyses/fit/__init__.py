"""`fit`: models fitted to predictors, and judged on unseen rows."""
