"""Columns of unusual types give the right number or a message."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw


def relation(kind, low, high):
    rows = f"(0, '{low}'), (1, '{high}'), (0, '{high}'), (1, '{high}')"
    return duckdb.connect().sql(f"SELECT y, s::{kind} AS s FROM (VALUES {rows}) t(y, s)")


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [("HUGEINT", -1, 2**62), ("UHUGEINT", 1, 2**100), ("BIGNUM", 2**62, 2**62 + 1)],
)
def test_long_integers_keep_their_order(kind, low, high):
    assert rw.auc("y", "s", data=relation(kind, low, high)) == 0.75


@pytest.mark.parametrize(
    ("kind", "high"), [("HUGEINT", 2**127 - 1), ("UHUGEINT", 2**128 - 1), ("BIGNUM", 10**50)]
)
def test_long_integers_are_never_merged(kind, high):
    with pytest.raises(rw.InputError, match="too many digits"):
        rw.auc("y", "s", data=relation(kind, high - 1, high))


def test_long_integers_in_a_file(tmp_path):
    (tmp_path / "a.csv").write_text(f"y,s\n0,{10**40}\n1,{10**40 + 1}\n")
    with pytest.raises(rw.InputError, match="too many digits"):
        rw.auc("y", "s", data=tmp_path / "a.csv")


def test_long_integers_in_memory_and_as_labels():
    high = 2**128 - 1
    with pytest.raises(rw.InputError, match="too many digits"):
        rw.auc([0, 1], pl.Series([high - 1, high], dtype=pl.UInt128))
    assert rw.auc("s", "y", data=relation("UHUGEINT", high - 1, high), positive=high) == 5 / 6


@pytest.mark.parametrize("columns", [("y", "s"), ("s", "y")])
@pytest.mark.parametrize("collect", [False, True])
@pytest.mark.parametrize(
    "values", [("INTERVAL", "1 day", "2 days"), ("INTERVAL[]", "[]", "[]"), ("VARIANT", 1, 2)]
)
def test_types_that_are_neither_numbers_nor_labels(values, collect, columns):
    data = relation(*values)
    with pytest.raises(rw.InputError, match="'s' has the type"):
        rw.auc(*columns, data=data.to_arrow_table() if collect else data)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([np.ones(2), np.zeros(2)]),
        pd.Series([[1], [2]]),
        pd.Series([{"p": 1}, {"p": 2}]),
        pd.Series([[1], [2]], dtype=pd.ArrowDtype(pa.list_(pa.int8()))),
        pd.Series([b"\xff", b"a"]),
    ],
)
def test_a_pandas_column_of_objects(column):
    for columns in (([0, 1], column), (column, [0, 1])):
        with pytest.raises(rw.InputError, match=r"holds (lists|bytes)"):
            rw.auc(*columns)
