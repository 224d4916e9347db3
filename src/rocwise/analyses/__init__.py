"""A folder for each analysis, with its declaration, function, result, figures and words."""
