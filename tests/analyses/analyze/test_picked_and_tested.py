"""A cutoff that was picked by eye, and a test table with its own layout. The data are synthetic."""

import pytest

import rocwise as rw


def test_a_picked_cutoff_is_reported_as_chosen_from_the_data():
    given = {"data": rw.example("mice"), "exploratory": True}
    study = rw.analyze("obese", ["weight", "length"], cutoff={"weight": 30}, **given)
    methods = " ".join([*study.to_document().methods, *study.comparison.to_document().methods])
    assert "weight >= 30 was exploratory" in methods
    assert "investigators" not in methods
    assert all(each.chosen for each in study.entries if each.measure == "sensitivity")
    with pytest.raises(rw.InputError, match="a cutoff that is given"):
        rw.analyze("obese", "weight", **given)


def test_a_test_table_has_its_own_header_row(tmp_path):
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    first.write_text(
        "Study,North\nill,x\n" + "".join(f"{i % 2},{i + 9 * (i % 2)}\n" for i in range(30))
    )
    second.write_text("ill,x\n1,9.5\n1,7.5\n1,2.5\n0,3.5\n0,1.5\n0,0.5\n")
    given = {"data": first, "header": 2, "test": second}
    study = rw.analyze("ill", "x", test_header=1, **given)
    assert study.curves[0].held_out.auc.value == pytest.approx(8 / 9)
    model = rw.fit("ill", ["x"], test_header=1, **given).models["logistic"]
    assert model.auc.value == pytest.approx(8 / 9)
    with pytest.raises(rw.InputError, match="test_header"):
        rw.analyze("ill", "x", **given)
