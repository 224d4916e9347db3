"""The colours of series and guides, in figures and in the workbook's chart."""

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#222222", "#E69F00", "#56B4E9")
GUIDE = "#808080"
# More curves than this cannot be told apart, so they are drawn alike, under one name.
MOST_NAMED_CURVES = 24
