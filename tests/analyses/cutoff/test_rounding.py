"""A chosen cutoff prints as the shortest decimal that gives the same table."""

import re

import numpy as np
import polars as pl
import pytest

import rocwise as rw


def subjects(seed, size):
    rng = np.random.default_rng(seed)
    ill = rng.random(size) < 0.4
    return pl.DataFrame({"y": ill, "x": rng.normal(10 * ill, 9), "g": rng.choice(["a", "b"], size)})


def shortest_by_search(scores, cutoff, sign):
    """Return the fewest decimals of any number that makes the cutoff's calls."""
    for places in range(17):
        for step in (-1, 0, 1):
            near = round(round(cutoff, places) + step / 10**places, places)
            if ((sign * scores >= sign * near) == (sign * scores >= sign * cutoff)).all():
                return places
    return None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_one_printed_cutoff_holds_in_both_tables_and_every_group(seed, lazy, direction, sign):
    first, test = (subjects(*x).with_columns(pl.col("x") * sign) for x in ((seed, 80), (9, 3000)))
    given = {"data": first.lazy() if lazy else first, "direction": direction, "by": "g"}
    for rows, other in ((first, None), (pl.concat([first, test]), test)):
        study = rw.analyze("y", "x", test=other, validate=False, **given)
        cutoff, scores = study.all_rows[0].cutoff, rows["x"].to_numpy()
        text = "".join(map(str, (study, *study.groups.values())))
        (printed,) = set(re.findall(r"[<>]= (-?\d+(?:\.\d+)?)", text))

        assert cutoff in first["x"]
        assert ((sign * scores >= sign * float(printed)) == (sign * scores >= sign * cutoff)).all()
        assert len(printed.partition(".")[2]) == shortest_by_search(scores, cutoff, sign)


def test_a_given_cutoff_prints_as_given_and_json_keeps_a_chosen_one():
    curve = rw.roc([0, 0, 1, 1], [1.5, 20.25, 27.2273056573953, 40])

    assert "score >= 27.22\n" in str(curve.at(27.22))
    assert "score >= 27\n" in str(curve.best())
    assert curve.best().to_dict()["cutoff"] == 27.2273056573953


def test_the_slider_prints_each_cutoff_briefly():
    study = rw.analyze([0, 0, 1, 1], [1.51234, 20.2512, 20.2931, 40.1234])

    assert study.to_document().cutoff_tables(100)[0].printed() == ["40", "20.29", "20", "1"]
