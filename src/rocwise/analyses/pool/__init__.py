"""Pool results over imputations, centres and folds."""
