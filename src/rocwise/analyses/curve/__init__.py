"""One ROC curve: `auc`, `roc`, `scorer`, its areas, band and figures."""
