"""ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning."""
