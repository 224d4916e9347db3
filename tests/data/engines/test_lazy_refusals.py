"""What cannot be done in parts is refused by name, and bad rows are refused as in memory."""

import gc
import os
import stat
import tempfile
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pytest

import rocwise as rw
from rocwise.data.engines import scratch

ROWS = pl.DataFrame(
    {
        "truth": [0, 1] * 600,
        "score": np.random.default_rng(0).random(1_200),
        "other": range(1_200),
        "ones": 1,
    }
)


def late(name, value):
    """Return the rows with one cell changed near the end."""
    changed = pl.when(pl.int_range(len(ROWS)) == 1_100).then(pl.lit(value)).otherwise(name)
    return ROWS.with_columns(changed.alias(name))


def test_options_that_need_the_rows(lazy):
    data = lazy(ROWS)
    with pytest.raises(rw.InputError, match=r"multiclass.*read in parts"):
        rw.multiclass("truth", {"0": "score", "1": "other"}, data=data)
    with pytest.raises(rw.InputError, match=r"Fitting a model.*read in parts"):
        rw.fit("truth", ["score"], data=data)
    with pytest.raises(rw.InputError, match=r"^score is given as values"):
        rw.roc("truth", ROWS["score"], data=data)
    with pytest.raises(rw.InputError, match=r"no column 'scor'.*Did you mean 'score'"):
        rw.roc("truth", "scor", data=data)


def test_methods_that_need_the_rows():
    curve = rw.roc("truth", "score", data=ROWS.lazy())
    for purpose, ask in {
        "bootstrap": lambda: curve.interval(method="bootstrap"),
        "The partial AUC": lambda: curve.partial_auc(specificity=(0.9, 1)),
        "binormal": curve.binormal,
        "Validating": curve.validate_best,
        "average precision": curve.precision_recall().interval,
        "The bootstrap": lambda: rw.compare(
            "truth", ["score", "other"], data=ROWS.lazy(), method="bootstrap"
        ),
    }.items():
        with pytest.raises(rw.InputError, match=rf"{purpose}.* needs all rows.*data\.collect\(\)"):
            ask()


def test_bad_rows_late_in_the_data(lazy):
    with pytest.raises(rw.InputError, match="ones has a value that is negative: -1 in") as refusal:
        rw.roc("truth", "score", data=lazy(late("ones", -1)), frequency="ones")
    assert refusal.value.option == "frequency"
    with pytest.raises(rw.InputError, match=r"'0' \(599 rows\), '1' \(600 rows\), '2' \(1 row\)"):
        rw.roc("truth", "score", data=lazy(late("truth", 2)))
    with pytest.raises(rw.InputError, match="no rows"):
        rw.roc("truth", "score", data=lazy(ROWS.clear()))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (late("truth", 2), {}, "'2' is first in row 1100"),
        (late("score", None), {}, r"score has 1 missing value \(first in row 1100\)"),
        (late("truth", None), {}, r"truth has 1 missing value \(first in row 1100\)"),
        (late("ones", 0.5), {"frequency": "ones"}, "not a whole number: 0.5 in row 1100"),
        (late("ones", None), {"frequency": "ones"}, "missing in row 1100"),
        (ROWS.with_columns(ones=2**43), {"frequency": "ones"}, "the total is over 2"),
        (ROWS.with_columns(truth=pl.col("truth") + 1), {}, "never guessed"),
        (ROWS.with_columns(truth=1), {}, "1,200 positives and no negatives"),
        (ROWS.with_columns(score=None), {"missing": "drop"}, "score is missing in every row"),
        (ROWS.with_columns(truth="score", score="truth"), {}, "may be swapped"),
        (ROWS.cast({"score": pl.String}), {}, "score is text"),
        (ROWS, {"score_order": [1, 2]}, "which score_order .* lacks"),
        (ROWS, {"missing_code": 9}, "only to a file"),
        (ROWS.with_columns(score=Decimal("0.12345678901234567")), {}, "over 15 digits"),
    ],
)
def test_messages_name_the_cause_and_the_row(rows, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.roc("truth", "score", data=rows.lazy(), **options)


def test_duckdb_types_and_awkward_names():
    relation = duckdb.connect().sql(
        """
        SELECT a AS "y; --", b::DECIMAL(18, 3) AS "a ""b"".c", c::ENUM('low', 'high') AS "*"
        FROM (VALUES (true, 0.3, 'high'), (true, 0.1, 'high'), (false, 0.2, 'low')) AS t(a, b, c)
        """
    )
    assert rw.roc("y; --", 'a "b".c', data=relation).cutoffs.tolist() == [0.3, 0.2, 0.1]
    assert rw.roc("y; --", "*", data=relation).cutoffs.tolist() == ["high", "low"]


def test_a_frame_that_changes_is_read_once():
    seen = []

    def drawn(frame):
        seen.append(frame.with_columns(score=np.random.default_rng(len(seen)).random(len(frame))))
        return seen[-1]

    found = rw.compare("truth", ["score", "other"], data=ROWS.lazy().map_batches(drawn))
    best = found.curves["score"].best()

    (rows,) = seen
    expected = rw.compare("truth", ["score", "other"], data=rows)
    assert best.to_dict() == expected.curves["score"].best().to_dict()
    assert found.pairs[0].difference.se == pytest.approx(expected.pairs[0].difference.se, rel=1e-10)


def test_spark_rows_that_change_when_computed_again(spark, tmp_path):
    marker = tmp_path / "changed"

    def rows(batches):
        for _ in batches:
            yield from (
                ROWS.select("truth", pl.col("score") + marker.exists()).to_arrow().to_batches()
            )

    frame = spark.range(1, numPartitions=1).mapInArrow(rows, "truth long, score double")
    spark.catalog.clearCache()
    curve = rw.roc("truth", "score", data=frame)
    expected = rw.roc("truth", "score", data=ROWS).at(0.5).to_dict()

    marker.touch()
    assert curve.at(0.5).to_dict() == expected
    spark.catalog.clearCache()
    with pytest.raises(rw.InputError, match="came out differently"):
        curve.at(0.5)


@pytest.mark.skipif(os.name == "nt", reason="file modes are POSIX")
def test_scratch_is_private_holds_no_labels_and_goes_away(monkeypatch, tmp_path):
    monkeypatch.setattr(scratch, "_UNSPILLED_BYTES", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    files, opened = [], tempfile.SpooledTemporaryFile

    def watched(size):
        files.append(opened(size))
        return files[-1]

    monkeypatch.setattr(tempfile, "SpooledTemporaryFile", watched)
    rows = ROWS.with_columns(truth=pl.col("truth").replace_strict({0: "healthy", 1: "leprosy"}))
    monkeypatch.setattr(scratch, "_discard", lambda file: None)
    rw.roc("truth", "score", data=rows.lazy(), positive="leprosy")

    assert not list(tmp_path.iterdir())
    content = b""
    for file in files:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
        file.seek(0)
        content += file.read()
        file.close()
    # Once as it was read, and once in its range.
    assert content.count(ROWS["score"].to_numpy()[:1].tobytes()[:7]) >= 2
    assert b"leprosy" not in content


def test_scratch_is_closed_with_the_result():
    curve = rw.roc("truth", "score", data=ROWS.lazy())
    files = [file.stream for file in curve.marker.source._store.scratch.files]
    assert not any(file.closed for file in files)
    del curve
    gc.collect()
    assert all(file.closed for file in files)


def test_a_scratch_folder_that_cannot_be_written(monkeypatch, tmp_path):
    monkeypatch.setattr(scratch, "_UNSPILLED_BYTES", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(rw.InputError, match=r"cannot be written to .*gone.*TMPDIR"):
        rw.roc("truth", "score", data=ROWS.lazy())


@pytest.mark.parametrize("own", [None, "1000000"])
def test_sparks_limit_on_a_batch_is_left_as_it_was(spark, own):
    size, rows = (f"spark.sql.execution.arrow.max{x}PerBatch" for x in ("Bytes", "Records"))
    before, frame = spark.conf.get(rows), spark.createDataFrame(ROWS.to_arrow())
    spark.conf.unset(rows)
    if own:
        spark.conf.set(size, own)
    try:
        assert rw.auc("truth", "score", data=frame) == rw.auc("truth", "score", data=ROWS)
        with pytest.raises(rw.InputError, match="negative"):
            rw.auc("truth", "score", data=frame.withColumn("w", -frame.ones), sample_weight="w")
        assert spark.conf.get(size, None) == own
    finally:
        spark.conf.unset(size)
        spark.conf.set(rows, before)


@pytest.mark.parametrize("model", ["SQL", "UDF", "mapInArrow"])
def test_a_model_in_python_keeps_sparks_limit_on_its_batches(spark, monkeypatch, model):
    from rocwise.data.engines import spark as engine

    size, rows = (f"spark.sql.execution.arrow.max{x}PerBatch" for x in ("Bytes", "Records"))
    before, frame = spark.conf.get(rows), spark.createDataFrame(ROWS.to_arrow())
    if model == "UDF":
        from pyspark.sql.functions import udf

        frame = frame.withColumn("score", udf(float, "double", useArrow=True)("score"))
    elif model == "mapInArrow":
        frame = frame.mapInArrow(lambda batches: batches, frame.schema)

    def limit_in_force(_):
        raise LookupError(spark.conf.get(size, None))

    monkeypatch.setattr(engine, "SparkStore", limit_in_force)
    spark.conf.unset(rows)
    try:
        with pytest.raises(LookupError, match=str(2**31 - 1 if model == "SQL" else None)):
            rw.auc("truth", "score", data=frame)
    finally:
        spark.conf.set(rows, before)
