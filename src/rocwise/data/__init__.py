"""Columns by role, from arrays, frames, files and engines. This layer knows no analysis.

An analysis lists the columns that it needs, by role (see `request.Role`), and gets them checked:

    needs = [Need("truth", "status", truth, censored=censored), Need("time", "time", time)]
    needs += needs_of("score", "score", named_scores(scores, options.get("data")))
    rows = load_rows(DataRequest(needs, options), "A survival analysis").analysed()
    rows["time"].values, rows["truth"].labels, rows.several("score"), rows.design, rows.account

`frequency`, `sample_weight` and `cluster` come from the options, and `account` says who was
dropped. `analysed()` copies the rows that remain; without it, `kept` masks the whole columns.
The way is `request`, `gather` (from `files` or `values`), `checks`, `rows`; `load` calls them.
"""
