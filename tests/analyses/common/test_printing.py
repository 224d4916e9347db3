"""What every analysis prints of cutoffs, subgroups and times, and when it refuses a path."""

import numpy as np
import pytest
from pairwise import Tensor

import rocwise as rw
from rocwise.document import Table, is_subheading


def subjects(seed, n=200):
    rng = np.random.default_rng(seed)
    ill = np.arange(n) % 2
    scores = {name: gap * ill + rng.normal(size=n) for name, gap in (("new", 1.5), ("old", 0.8))}
    return {"ill": ill, **scores, "age": rng.uniform(30, 80, n), "site": np.arange(n) // 100}


ROWS, TEST = subjects(1), subjects(2)


def tables(result, heading):
    sections = (x for x in result.to_document().sections if x.heading.startswith(heading))
    return [block for each in sections for block in each.blocks if isinstance(block, Table)]


def test_a_held_out_comparison_prints_the_cutoffs_and_names_of_its_study():
    study = rw.analyze("ill", ["new", "old"], data=ROWS, test=TEST, names={"new": "Assay"})
    (table,) = tables(study.held_out_comparison, "At the cutoff")
    name, operator, printed = table.rows[0][1].split()
    exact = study.curves[0].operating_point.cutoff

    assert (name, operator) == ("Assay", ">=")
    assert len(printed) < 8 < len(repr(exact))
    assert f"Assay >= {printed}" in " ".join(study.to_document().findings)
    for rows in (ROWS, TEST):
        assert ((rows["new"] >= float(printed)) == (rows["new"] >= exact)).all()
    assert not any("looks better" in note for note in study.held_out_comparison.notes)


def test_adjusted_cutoffs_are_short_and_make_the_same_calls():
    found = rw.adjusted("ill", "new", covariates="age", cutoffs_at=[40, 60], data=ROWS)
    (table,) = tables(found, "Cutoffs")

    assert len(table.rows) == 2
    for age, printed in table.rows:
        exact = found.cutoff_at({"age": float(age)})
        assert len(printed) < 8 < len(repr(exact))
        assert ((ROWS["new"] >= float(printed)) == (ROWS["new"] >= exact)).all()


@pytest.mark.parametrize(
    ("function", "scores"),
    [(rw.analyze, "new"), (rw.compare_groups, "new"), (rw.compare, ["new", "old"])],
)
def test_a_subgroup_warns_of_its_direction_only_beyond_chance(function, scores):
    def warnings(size, values):
        rows = ROWS | {"site": np.arange(200) < size, "new": np.r_[values, ROWS["new"][size:]]}
        found = function("ill", scores, data=rows, by="site").to_document().cautions()
        return [note for note in found if "AUC of new is under 0.5" in note]

    # Four of the nine pairs are in the right order.
    assert warnings(6, [2, 1, 4, 3, 5, 6]) == []
    assert len(warnings(40, -ROWS["new"][:40])) == 1


def test_many_subgroups_leave_the_correction_for_optimism_of_all_rows():
    alone, grouped = (
        rw.analyze("ill", "new", data=ROWS | {"site": np.arange(200) // 10}, resamples=50, **by)
        for by in ({}, {"by": "site"})
    )

    assert grouped.all_rows[0].validation == alone.curves[0].validation
    assert alone.curves[0].validation.sensitivity.value < 1


def test_a_note_on_two_groups_names_their_column():
    study = rw.analyze("ill", "new", data=ROWS, by="site", cutoff=ROWS["new"].min())

    assert any(note.startswith("new by site: 0 or 1 calls nobody") for note in study.notes)


def test_the_subgroups_of_a_fit_have_no_blank_cells_and_no_forest_without_intervals():
    models = {"first": "logistic", "second": "logistic"}
    options = {"models": models, "baseline": "old", "repeats": 1, "thresholds": 0.5, "by": "site"}
    found = rw.fit("ill", ["new", "old"], data=ROWS, **options)
    every = [*tables(found, "By site"), *tables(found, "Differences by site")]
    document = found.to_document()

    assert len(every) == 3
    assert not any("" in row for x in every for row in x.rows if not is_subheading(row))
    assert [x.name for x in document.figures() if x.name.startswith("forest")] == ["forest"]
    assert document.sections[-1].heading == "Who was analysed"


def test_the_reason_for_an_exclusion_keeps_the_name_of_its_column():
    rows = ROWS | {"old is high": np.r_[np.nan, ROWS["new"][1:]]}
    options = {"cutoff": 0, "missing": "drop", "names": {"old": "Standard"}}
    study = rw.analyze("ill", ["old", "old is high"], data=rows, **options)

    assert "excluded because old is high was missing." in study.to_document().findings[0]


def test_follow_up_is_printed_to_four_digits():
    rows = ROWS | {"years": np.r_[1 / 7, np.linspace(1, 31 / 3, 199)]}
    found = rw.survival("ill", "new", time="years", horizons=5, data=rows)

    assert "from 0.1429 years to 10.33 years" in repr(found)


@pytest.mark.parametrize("kind", [np.array, Tensor])
def test_scores_may_be_a_matrix_or_a_tensor(kind):
    matrix = np.column_stack((ROWS["new"], ROWS["old"], ROWS["age"]))
    columns, classes = dict(enumerate(matrix.T)), np.arange(200) % 3
    compared = rw.compare(ROWS["ill"], kind(matrix))

    assert {name: x.value for name, x in compared.aucs.items()} == {
        f"x{place + 1}": rw.auc(ROWS["ill"], column) for place, column in columns.items()
    }
    assert rw.multiclass(classes, kind(matrix)).aucs == rw.multiclass(classes, columns).aucs


def test_a_matrix_is_refused_where_its_columns_would_be_guessed():
    risk, matrix = ROWS["age"] / 100, np.column_stack((ROWS["new"], ROWS["old"], ROWS["age"]))

    with pytest.raises(rw.InputError, match="adds up to 1"):
        rw.compare(ROWS["ill"], np.column_stack((1 - risk, risk)))
    with pytest.raises(rw.InputError, match=r"shape \(3, 200\)"):
        rw.compare(ROWS["ill"], matrix.T)
    for classes in (1 + np.arange(200) % 3, 1 + np.arange(200) % 2, np.resize(list("abc"), 200)):
        with pytest.raises(rw.InputError, match="for the classes 0 to 2"):
            rw.multiclass(classes, matrix)


@pytest.mark.parametrize(("name", "words"), [("x.pdf", "ending"), ("x.csv", "has none")])
def test_a_path_is_refused_before_any_work(name, words, tmp_path, monkeypatch, cli):
    curve = rw.roc("ill", "new", data=ROWS)
    monkeypatch.setattr(rw.Roc, "to_document", lambda _: pytest.fail("It was computed."))
    with pytest.raises(rw.InputError, match=words):
        curve.save(tmp_path / name)

    reports = ("--report", tmp_path / "x.json", "--report", tmp_path / name)
    run = cli("confusion", "--tp", 9, "--fp", 1, "--fn", 2, "--tn", 8, *reports)
    assert (run.status, words in run.err) == (2, True)
    assert not list(tmp_path.iterdir())
