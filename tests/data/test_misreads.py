"""A status whose 1 may mean no event, and drops that depend on the outcome."""

import numpy as np
import polars as pl
import pyreadstat
import pytest

import rocwise as rw

_rng = np.random.default_rng(0)
COHORT = pl.DataFrame(
    {"dead": np.arange(200) % 2, "days": _rng.integers(1, 300, 200), "x": _rng.normal(size=200)}
).with_row_index("row")
dead, row = pl.col("dead"), pl.col("row")


def followed(rows, truth="dead", **options):
    return rw.survival(truth, "x", time="days", horizons=150, data=rows, **options)


def blanked(column, where):
    return COHORT.with_columns(pl.when(~where).then(column).alias(column))


@pytest.mark.parametrize(
    "name",
    [
        *("CNSR", "OS.CNSR", "censored", "Censorship", "isAlive", "survived", "event_free"),
        *("no_death", "not_dead", "survival_5y", "in_remission"),
    ],
)
def test_a_status_named_for_no_event_is_not_guessed(name):
    rows = COHORT.with_columns((1 - dead).alias(name))
    with pytest.raises(rw.InputError, match="Which value is the event"):
        followed(rows, name)
    with pytest.raises(rw.InputError, match="Which value is the event"):
        rw.risk(rows[name], np.full(200, 0.3), time=rows["days"], horizon=150)

    expected = followed(COHORT).summary()
    assert followed(rows, name, positive=0, censored=1).summary().equals(expected)
    assert followed(rows, name, censored=1).summary().equals(expected)


@pytest.mark.parametrize(
    "name", ["status", "survival_status", "relapse_free_survival_event", "liver_failure", "census"]
)
def test_other_names_leave_1_the_event(name):
    assert (
        followed(COHORT.rename({"dead": name}), name).summary().equals(followed(COHORT).summary())
    )


def test_survival_can_be_an_outcome_but_censoring_is_asked_about():
    assert rw.roc("survived", "x", data=COHORT.rename({"dead": "survived"})).positive == "1"
    with pytest.raises(rw.InputError, match="Which value is the event"):
        rw.roc("CNSR", "x", data=COHORT.rename({"dead": "CNSR"}))


def test_a_time_that_only_the_dead_have_is_refused():
    with pytest.raises(rw.InputError, match=r"days is missing removes 100 of 100 \(100%\)"):
        followed(blanked("days", dead == 0), missing="drop")


@pytest.mark.parametrize("options", [{}, {"positive": 1}])
def test_a_status_of_1_or_blank_is_refused(options):
    rows = blanked("dead", dead == 0)
    with pytest.raises(rw.InputError, match="every other row had the event"):
        followed(rows, missing="drop", **options)
    assert followed(rows, missing="drop", positive=1, censored="none").n_dropped == 100


def test_more_blanks_than_censored_are_noted():
    found = followed(blanked("dead", (dead == 0) & (row > 10)), missing="drop")
    assert "missing more often than it says censored" in " ".join(found.notes)


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.lazy])
def test_losing_most_of_one_class_is_refused_and_less_is_warned_of(form):
    with pytest.raises(rw.InputError, match=r"80 of 100 \(80%\) with dead = 1, 0 of 100"):
        rw.roc("dead", "x", data=form(blanked("x", (dead == 1) & (row < 160))), missing="drop")

    curve = rw.roc("dead", "x", data=form(blanked("x", (dead == 1) & (row < 40))), missing="drop")
    assert curve.dropped[0].by_outcome == {"1": 20}
    assert "shares differ" in " ".join(curve.notes)


def test_classes_that_lose_alike_are_only_counted():
    curve = rw.roc("dead", "x", data=blanked("x", row < 141), missing="drop")
    (note,) = (each for each in curve.notes if "ropp" in each)
    assert note.endswith("By outcome: 71 with '0', 70 with '1'.")


def test_a_frequency_counts_its_subjects():
    table = {"y": [0, 0, 1, 1, 1], "x": [1, 2, 1, 2, None], "n": [30, 10, 5, 15, 80]}
    with pytest.raises(rw.InputError, match="80 of 100"):
        rw.roc("y", "x", data=pl.DataFrame(table), frequency="n", missing="drop")


def test_many_classes_and_many_labels_are_checked_too():
    rows = blanked("x", (row % 3 == 2) & (row > 20)).with_columns(kind=row % 3, b=row, c=-dead)
    with pytest.raises(rw.InputError, match="with kind = 2"):
        rw.multiclass("kind", {0: "x", 1: "b", 2: "c"}, data=rows, missing="drop")

    rows = blanked("x", (dead == 1) & (row > 20)).with_columns(other=row < 50)
    with pytest.raises(rw.InputError, match="90 of 100"):
        rw.multilabel(["dead", "other"], ["x", "days"], data=rows, missing="drop")


def test_a_time_of_999_is_noted(tmp_path):
    rows = COHORT.with_columns(days=pl.when(row < 4).then(999).otherwise("days"))
    rows.write_csv(tmp_path / "a.csv")
    assert "'days' has 999 more than once" in " ".join(followed(tmp_path / "a.csv").notes)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--horizon", "1,825"], "a comma separates values"),
        (["--horizon", "150", "--missing-code", "999,-1"], "takes one code"),
        (["--horizon", "150", "--missing-code", "88,99"], "takes one code"),
    ],
)
def test_the_command_refuses_lists_that_read_two_ways(cli, tmp_path, words, message):
    COHORT.write_csv(tmp_path / "a.csv")
    columns = ["--truth", "dead", "--time", "days", "--score", "x"]
    run = cli("survival", tmp_path / "a.csv", *columns, *words)
    assert run.status == 2
    assert message in " ".join(run.err.split())


def test_a_code_for_missing_is_noticed_in_a_frame_as_in_a_file():
    rows = COHORT.with_columns(days=pl.when(row < 6).then(999).otherwise("days"))
    assert any("replace 999 by NaN" in note for note in followed(rows).notes)
    assert not any("999" in note for note in followed(COHORT).notes)


def test_an_outcome_that_is_mostly_1_or_blank_gets_a_warning():
    def warned(rows):
        notes = rw.analyze("dead", "x", data=rows, missing="drop").notes
        return any("If a blank means no event" in note for note in notes)

    assert warned(blanked("dead", (dead == 0) & (row > 20)))
    assert not warned(blanked("dead", row < 30))


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.lazy])
@pytest.mark.parametrize(("negatives", "is_noted"), [(5, True), (30, False)])
def test_blanks_are_set_against_negatives_row_by_row(form, negatives, is_noted):
    rows = pl.DataFrame({"y": [1] * 50 + [0] * negatives + [None] * 20}).with_row_index("x")
    found = rw.roc("y", "x", data=form(rows), missing="drop")
    assert ("missing more often" in " ".join(found.notes)) == is_noted


@pytest.mark.parametrize(
    ("label", "censored", "is_warned"),
    [
        ("Lost to follow-up", "Alive", True),
        ("withdrew", "Alive", True),
        ("Lost to follow-up", ["Alive", "lost to follow-up"], False),
        ("Transplant", "Alive", False),
    ],
)
def test_a_competing_event_that_reads_as_censoring_is_warned_of(label, censored, is_warned):
    rows = COHORT.with_columns(dead=pl.Series(["Alive", "Dead", "Dead", label] * 50))
    found = followed(rows, positive="Dead", censored=censored)
    assert (f"{label!r} in 50 rows" in " ".join(found.notes)) == is_warned


def test_a_label_that_was_named_by_its_code_is_no_competing_event(tmp_path):
    labels = {"dead": {0: "Alive", 1: "Dead"}}
    pyreadstat.write_sav(COHORT.to_pandas(), tmp_path / "a.sav", variable_value_labels=labels)
    found = followed(tmp_path / "a.sav", positive=1, censored=0)
    assert found.horizons[150].n_competing == 0
    assert "competing" not in " ".join(found.notes)
