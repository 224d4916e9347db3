"""The options that split a file's rows, so that the parts' results are pooled."""

from rocwise.options.option import Option

IMPUTATION = Option(
    "imputation",
    "Imputations",
    "column",
    "The column that numbers stacked imputations, to pool by Rubin's rules.",
)
CENTRE = Option("centre", "Centres", "column", "The column of centres, to pool by random effects.")
FOLD = Option("fold", "Folds", "column", "The column of a cross-validation's folds, to average.")
POOLING = (IMPUTATION, CENTRE, FOLD)
