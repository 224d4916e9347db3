"""Every kind of input gives the answers of the same rows in memory."""

import pickle
import re
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import rocwise as rw
from rocwise.data.engines import engine
from rocwise.samples.load import load_dataset


def trial(n=1_500):
    random = np.random.default_rng(1)
    truth = (random.random(n) < 0.3).astype(np.int8)
    new = random.normal(truth)
    return pl.DataFrame(
        {
            "truth": truth,
            "new": new,
            # One score holds half of the rows.
            "old": np.where(random.random(n) < 0.5, 0.0, random.normal(new).round(1)),
            "site": random.choice(["site 10", "site 2", "Site 2 ", "site 1"], n),
            "times": random.integers(0, 4, n),
        }
    )


def comparable(value):
    """Return a result as plain data, without the notes and row numbers that name the source."""
    if hasattr(value, "to_dict"):
        return comparable(value.to_dict())
    if isinstance(value, dict):
        return {k: comparable(v) for k, v in value.items() if k not in ("notes", "rows", "record")}
    if isinstance(value, list | tuple):
        return [comparable(each) for each in value]
    return value


def assert_same(found, expected, place="result"):
    found, expected = comparable(found), comparable(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected), place
        for key in expected:
            assert_same(found[key], expected[key], f"{place}.{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}[{at}]")
    elif isinstance(expected, float) and "cutoff" not in re.sub(r"at_\w*cutoff", "", place):
        assert found == pytest.approx(expected, rel=1e-10, abs=0), place
    else:
        assert found == expected, place


def test_one_curve(lazy):
    rows = trial()
    curve, expected = (rw.roc("truth", "new", data=data) for data in (lazy(rows), rows))

    assert len(curve.marker.source.offsets.before) > 2
    assert curve.auc == pytest.approx(roc_auc_score(rows["truth"], rows["new"]), rel=1e-12)
    assert curve.precision_recall().average_precision == pytest.approx(
        average_precision_score(rows["truth"], rows["new"]), rel=1e-12
    )
    for ask in (
        lambda roc: roc,
        lambda roc: roc.interval(),
        lambda roc: roc.test(0.7),
        lambda roc: roc.test(method="mann-whitney"),
        lambda roc: roc.at(0.25),
        lambda roc: roc.best(min_specificity=0.9),
    ):
        assert_same(ask(curve), ask(expected))

    loaded = pickle.loads(pickle.dumps(curve))
    assert (loaded.auc, str(loaded)) == (curve.auc, str(curve))
    assert_same(loaded.interval(), expected.interval())
    with pytest.raises(rw.InputError, match="pickled without its rows"):
        loaded.best()


def test_paired_scores_with_frequencies_and_skew(lazy):
    rows = trial(700)
    options = {"frequency": "times", "direction": {"old": "lower"}}
    found, expected = (
        rw.compare("truth", ["new", "old"], data=data, **options) for data in (lazy(rows), rows)
    )

    assert_same(found, expected)
    np.testing.assert_allclose(found.covariance_parts(), expected.covariance_parts(), rtol=1e-10)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


@pytest.mark.parametrize("design", [{}, {"cluster": "user"}, {"by": "arm"}])
def test_nearly_perfect_scores_that_order_all_rows_alike_cannot_differ(design):
    rows = trial(600).with_columns(
        pl.col("new") + 4 * pl.col("truth"), user=np.arange(600) // 2, arm=np.arange(600) % 2
    )
    rows = rows.with_columns(twin=pl.col("new").exp())
    found, expected = (
        rw.compare("truth", ["new", "twin"], data=x, **design) for x in (rows.lazy(), rows)
    )

    assert (found.pairs[0].difference.low, found.pairs[0].difference.high) == (0, 0)
    assert_same(found, expected)


def test_one_curve_and_one_order_in_each_part_do_not_make_twins(monkeypatch):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(60, 60, (30, 30), 1))
    # Parts have 20 rows, and the second score swaps the first two.
    first = np.arange(80)
    second = np.r_[first[20:40], first[:20], first[40:]]
    rows = pl.DataFrame({"truth": first >= 40, "a": first, "b": second})
    found, expected = (rw.compare("truth", ["a", "b"], data=x) for x in (rows.lazy(), rows))

    assert found.pairs[0].difference.low < 0
    assert_same(found, expected)


def test_rows_of_no_subjects_are_not_counted_as_lacking_a_group():
    rows = trial(200).with_columns(site=pl.when(pl.int_range(200) >= 40).then("site"))
    found = rw.compare_groups("truth", "new", by="site", frequency="times", data=rows.lazy())

    assert f"site is missing in {(rows['times'][:40] > 0).sum()} rows" in " ".join(found.notes)


def untidy():
    rows, random = trial(900), np.random.default_rng(2)
    spellings = [["No", "no ", "NO"], ["Yes", " yes", "YES"]]
    words = [spellings[each][min(at, 2)] for at, each in enumerate(rows["truth"])]
    spoilt = random.integers(0, 25, (3, len(rows)))
    spoilt[:, :20] = 24

    def spoil(column, row, *values):
        for at, value in enumerate(values):
            column = pl.when(pl.Series(spoilt[row] == at)).then(pl.lit(value)).otherwise(column)
        return column

    return rows.with_columns(
        truth=spoil(pl.Series(words), 0, None, "NA", "unclear"),
        new=spoil(pl.col("new"), 1, None, np.nan, np.inf, -np.inf, -0.0, 0.0),
        site=spoil(pl.col("site"), 2, None, "n/a"),
    )


def test_groups_labels_nulls_and_nan(lazy):
    rows = untidy()
    options = {"by": "site", "positive": "yes", "negative": "no", "missing": "drop"}
    found, expected = (
        rw.compare_groups("truth", "new", data=data, **options) for data in (lazy(rows), rows)
    )

    assert len(expected.to_dict()["dropped"]) == 3
    assert_same(found, expected)
    for name, curve in expected.curves.items():
        assert_same(found.curves[name].dropped, curve.dropped)
    assert_same(found.curves["site 10"].best(), expected.curves["site 10"].best())


def test_missing_values_are_refused_with_the_same_counts(lazy):
    rows, counts = untidy(), []
    for data in (lazy(rows), rows):
        with pytest.raises(rw.InputError, match='missing="drop"') as refusal:
            rw.compare_groups("truth", "new", by="site", data=data, positive="yes", negative="no")
        counts.append(str(refusal.value).partition(" (")[0])
    assert counts[0] == counts[1]


def test_counts_whose_products_pass_int64(lazy):
    positives, negatives = [3, 10**12 + 1, 5 * 10**11, 0], [10**13, 7 * 10**12, 11, 0]
    rows = pl.DataFrame({"dose": [1, 2, 3, 4], "dies": positives, "lives": negatives})
    counts = {"positive_counts": "dies", "negative_counts": "lives"}
    curve = rw.roc_from_counts("dose", data=lazy(rows), **counts)

    wins = sum(
        m * (sum(negatives[:i]) + Fraction(negatives[i], 2)) for i, m in enumerate(positives)
    )
    assert curve.auc == float(wins / (sum(positives) * sum(negatives)))
    assert_same(curve.interval(), rw.roc_from_counts("dose", data=rows, **counts).interval())


def test_integers_beyond_floats_and_ordered_text(lazy):
    grades = ["low", "mid", "high"]
    rows = pl.DataFrame(
        {
            "truth": [False, True, False, True, False, True],
            "large": [1, 2, 2**60, 2**60 + 1, 2**60 + 2, 2**60 + 3],
            "grade": ["low", "MID", "mid", "high", "low", "low"],
        }
    )
    data = lazy(rows)
    found = rw.compare("truth", ["large", "grade"], data=data, score_order={"grade": grades})

    assert [curve.auc for curve in found.curves.values()] == [6 / 9, 6.5 / 9]
    assert found.curves["large"].cutoffs.tolist() == rows["large"].to_list()[::-1]
    assert found.curves["grade"].cutoffs.tolist() == grades[::-1]


def test_a_whole_study(tmp_path):
    rows = untidy()
    options = {"by": "site", "positive": "yes", "negative": "no", "missing": "drop"}
    options |= {"validate": False, "band": True, "grey_zone": (0.9, 0.9)}
    found, expected = (
        rw.analyze("truth", ["new", "old"], data=data, **options) for data in (rows.lazy(), rows)
    )

    assert_same(found, expected)
    assert found.to_frame().equals(expected.to_frame())
    found.save(tmp_path / "study.html")
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_a_study_compares_the_scores_within_each_group():
    rows = trial(400)
    options = {"by": "site", "cutoff": 0.5, "validate": False}
    found = rw.analyze("truth", ["new", "old"], data=rows.lazy(), **options)

    own = rows.filter(pl.col("site") == "site 10")
    expected = rw.compare("truth", ["new", "old"], data=own, cutoff=0.5).pairs[0]
    assert_same(found.groups["site 10"].comparison.pairs[0], expected)
    whole = rw.analyze("truth", ["new", "old"], data=rows, **options)
    assert_same(found.tidy().to_dicts(), whole.tidy().to_dicts())


def test_a_long_curve_is_thinned_to_exact_points(monkeypatch):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(2**14, 2**15, (2**13, 2**13), 2**6))
    rows = trial(60_000)
    curve, whole = (rw.roc("truth", "new", data=data) for data in (rows.lazy(), rows))

    assert 2_000 < len(curve.cutoffs) <= 10_000
    assert "thinned to at most 10,000 exact points of 60,000" in " ".join(curve.notes)
    at = (-whole.cutoffs).searchsorted(-curve.cutoffs)
    assert (at[0], at[-1]) == (0, 59_999)
    for name in ("cutoffs", "sensitivity", "specificity"):
        np.testing.assert_array_equal(getattr(curve, name), getattr(whole, name)[at])


@pytest.mark.parametrize("arrange", [lambda x: x, np.sort, lambda x: np.sort(x)[::-1]])
def test_no_range_swells_when_one_score_holds_half_the_rows(arrange):
    random = np.random.default_rng(3)
    score = arrange(np.where(random.random(20_000) < 0.5, 0.0, random.normal(size=20_000)))
    rows = pl.LazyFrame({"truth": random.random(20_000) < 0.5, "a": score, "b": -score})
    source = rw.compare("truth", ["a", "b"], data=rows).curves["a"].marker.source

    def received(_, item):
        return sum(len(keys) for block in item.blocks for keys in block.keys)

    sizes = source._store.map(received, list(source.offsets.before))
    assert 0 < max(sizes) < 3 * engine.SIZES.range_rows[1]


SCORES = st.one_of(st.integers(-2, 2).map(float), st.floats(allow_nan=False))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.booleans(), SCORES, SCORES, st.integers(0, 3)), max_size=30))
def test_any_rows_in_tiny_pieces_match_brute_force(monkeypatch, drawn):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(8, 16, (3, 3), 1))
    drawn = [*drawn, (True, 0.0, 1.0, 2), (False, 1.0, 0.0, 2)]
    rows = pl.LazyFrame(drawn, schema=["truth", "a", "b", "times"], orient="row")
    found = rw.compare("truth", ["a", "b"], data=rows, frequency="times")

    table = np.array([row[:3] for row in drawn for _ in range(row[3])])
    positives, negatives = table[table[:, 0] == 1, None, 1:], table[None, table[:, 0] == 0, 1:]
    wins = (positives > negatives) + (positives == negatives) / 2
    assert [curve.auc for curve in found.curves.values()] == pytest.approx(wins.mean(axis=(0, 1)))
    for part, axis in zip(found.covariance_parts(), (1, 0), strict=True):
        np.testing.assert_allclose(part, np.cov(wins.mean(axis=axis).T), rtol=1e-10, atol=1e-15)


UNTIDY = st.tuples(
    st.sampled_from(["yes", "Yes ", "no", "NA", None, *"abcdefgh"]),
    *[st.sampled_from([0.0, 1.0, None])] * 2,
    st.sampled_from(["x", "X", "y", "n/a", None]),
    st.integers(0, 2),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(UNTIDY, max_size=40), st.sampled_from(["drop", "raise"]), st.sampled_from([9, 999]))
def test_any_gaps_are_counted_as_in_memory(monkeypatch, drawn, missing, cells):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(cells, 2 * cells, (3, 3), 1))
    drawn = [("yes", 0.0, 1.0, "x", 2), ("no", 1.0, 0.0, "x", 2), *drawn]
    rows = pl.DataFrame(drawn, schema=["truth", "a", "b", "site", "times"], orient="row")
    options = {"positive": "yes", "negative": "no", "missing": missing, "frequency": "times"}

    def described(data):
        try:
            whole = load_dataset("truth", {"a": "a", "b": "b"}, options | {"data": data}, by="site")
        except rw.InputError as error:
            return str(error)
        return {
            name: (
                each.sizes,
                [(x.reason, x.count) for x in each.sample.exclusions],
                all(each.sizes) and each.marker("b").auc,
            )
            for name, each in {"": whole, **whole.groups().datasets}.items()
        }

    assert described(rows.lazy()) == described(rows)


def down_sampled(n=900):
    rows, random = trial(n), np.random.default_rng(3)
    thinned = pl.when(pl.col("truth") == 1).then(1).otherwise(20)
    return rows.with_columns(
        thinned=thinned,
        # The heavy rows are among the negatives with low scores.
        by_score=pl.when((pl.col("truth") == 0) & (pl.col("new") < 0)).then(50.0).otherwise(1.0),
        uneven=np.where(random.random(n) < 0.05, 0, random.lognormal(0, 1.5, n)),
    )


def test_weights_in_every_kind_of_data(lazy):
    rows, options = down_sampled(500), {"sample_weight": "uneven", "margin": 0.05}
    found, expected = (
        rw.compare("truth", ["new", "old"], data=data, **options) for data in (lazy(rows), rows)
    )

    weighted = roc_auc_score(rows["truth"], rows["new"], sample_weight=rows["uneven"])
    assert found.curves["new"].auc == pytest.approx(weighted, rel=1e-12)
    assert any(expected.curves["new"].marker.evidence.uncertainty.unseen)
    assert_same(found, expected)
    assert_same(*(each.curves["old"].sensitivity_at(0.9) for each in (found, expected)))
    assert f"leaves {(rows['uneven'] == 0).sum()} rows out" in str(found)


@pytest.mark.parametrize("frequency", [None, "times"])
@pytest.mark.parametrize("weight", ["thinned", "by_score", "uneven"])
def test_all_that_is_asked_of_a_weighted_curve(weight, frequency):
    rows, options = down_sampled(), {"sample_weight": weight, "frequency": frequency}
    curve, expected = (rw.roc("truth", "old", data=x, **options) for x in (rows.lazy(), rows))

    for ask in (
        lambda roc: roc,
        lambda roc: roc.interval(),
        lambda roc: roc.interval(method="delong"),
        lambda roc: roc.test(0.7),
        lambda roc: [roc.at(cutoff) for cutoff in (-99, 0, 3.5, 99)],
        lambda roc: roc.best(),
        lambda roc: roc.sensitivity_at(0.95),
        lambda roc: roc.specificity_at(0.8),
        lambda roc: roc.likelihood_ratios([0, 1]),
        lambda roc: roc.equal_error_rate(),
        lambda roc: roc.precision_recall().average_precision,
    ):
        assert_same(ask(curve), ask(expected))


@pytest.mark.parametrize("weight", ["thinned", "uneven"])
def test_a_weighted_study_of_scores_and_groups(weight):
    rows = untidy().with_columns(down_sampled()[weight])
    options = {"positive": "yes", "negative": "no", "missing": "drop", "sample_weight": weight}
    found, expected = (
        rw.compare("truth", ["new", "old"], cutoff=0.5, data=data, **options)
        for data in (rows.lazy(), rows)
    )
    assert_same(found, expected)
    found, expected = (
        rw.analyze("truth", ["new", "old"], by="site", validate=False, data=data, **options)
        for data in (rows.lazy(), rows)
    )
    assert_same(found.summary().to_dicts(), expected.summary().to_dicts())
    found, expected = (
        rw.compare_groups("truth", "new", by="site", cutoff=0.5, data=data, **options)
        for data in (rows.lazy(), rows)
    )
    assert_same(found, expected)


@pytest.mark.parametrize("only", [0, 1])
@pytest.mark.parametrize("weight", ["thinned", "uneven"])
def test_a_weighted_subgroup_of_one_class(weight, only):
    rows = down_sampled(400)
    alone = (rows["truth"] == only).to_numpy() & (np.arange(len(rows)) % 2 == 0)
    rows = rows.with_columns(site=np.where(alone, "one class", "both"))
    options = {"by": "site", "cutoff": 0.5, "sample_weight": weight, "precision_recall": False}
    found, expected = (rw.analyze("truth", "new", data=x, **options) for x in (rows.lazy(), rows))

    assert_same(found, expected)
    assert str(found).split("Notes")[0] == str(expected).split("Notes")[0]


def test_a_weighted_table_of_counts_and_its_pickle():
    rows = pl.DataFrame(
        {"s": [1, 2, 3, 4], "a": [1, 0, 9, 7], "b": [8, 5, 0, 2], "w": [3, 1, 9, 2]}
    )
    options = {"positive_counts": "a", "negative_counts": "b", "sample_weight": "w"}
    curve, expected = (rw.roc_from_counts("s", data=x, **options) for x in (rows.lazy(), rows))

    loaded = pickle.loads(pickle.dumps(curve))
    assert_same(loaded.interval(), expected.interval())
    assert str(pickle.loads(pickle.dumps(loaded))) == str(expected)
    with pytest.raises(rw.InputError, match="pickled without its rows"):
        loaded.at(2)


def test_weights_refuse_what_they_cannot_honour():
    curve = rw.roc("truth", "new", data=down_sampled().lazy(), sample_weight="thinned")
    for ask in (
        curve.band,
        curve.variance_parts,
        lambda: curve.interval(method="hanley-mcneil"),
        lambda: curve.test(method="mann-whitney"),
    ):
        with pytest.raises(rw.InputError, match="cannot honour sample_weight"):
            ask()
    with pytest.raises(rw.InputError, match="new has a value that is negative"):
        rw.roc("truth", "old", data=trial().lazy(), sample_weight="new")


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3), st.sampled_from([0.1, 1, 37.3]))))
def test_any_weighted_rows(monkeypatch, drawn):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(9, 12, (3, 3), 1))
    known = [(True, 3, 0.1), (True, 3, 1.0), (False, 0, 0.1), (False, 0, 0.1)]
    rows = pl.DataFrame([*known, *drawn], ["truth", "score", "w"], orient="row")
    curve, expected = (
        rw.roc("truth", "score", data=data, sample_weight="w") for data in (rows.lazy(), rows)
    )

    for ask in (rw.Roc.interval, lambda roc: roc.at(2).ppv, lambda roc: roc.sensitivity_at(0.5)):
        assert_same(ask(curve), ask(expected))


@pytest.mark.parametrize("design", [{"frequency": "times"}, {"sample_weight": "times"}])
def test_scores_within_subgroups(lazy, design):
    one_class = pl.when((pl.col("truth") == 0) & (pl.col("new") < -1.5)).then(pl.lit("well"))
    rows = trial().with_columns(site=one_class.when(pl.int_range(pl.len()) > 150).then("site"))
    found, expected = (
        rw.compare("truth", ["new", "old"], by="site", cutoff=0.5, data=data, **design)
        for data in (lazy(rows), rows)
    )

    assert len(expected.groups) == 4
    assert_same(found.without_record(), expected.without_record())
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    assert found._groups.sizes == expected._groups.sizes
