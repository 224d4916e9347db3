"""The measures of one ROC curve: its areas, points, band and binormal fit."""
