"""Documents as terminal text, HTML, workbooks, Word files and figures."""
