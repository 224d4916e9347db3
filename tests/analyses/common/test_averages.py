"""Subgroups of the averages over classes, labels and users."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw
from rocwise.analyses.multilabel.averages import Averaged

RANDOM = np.random.default_rng(0)
TRUTH = (RANDOM.random((200, 3)) < 0.4).astype(float)
SCORES = TRUTH + RANDOM.normal(size=(200, 3))
SITE = RANDOM.choice(["north", "south"], 200)
NORTH = SITE == "north"


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_a_group_of_labels_keeps_its_own_cells_weights_and_clusters(average):
    truth, scores = TRUTH.copy(), SCORES.copy()
    truth[::17, 0] = scores[::13, 1] = np.nan
    design = {"cluster": np.arange(200) // 3, "sample_weight": np.arange(200) % 7}
    options = {"average": average, "missing": "drop"}
    group = rw.multilabel(truth, scores, by=SITE, **design, **options).groups["north"]
    own = {name: values[NORTH] for name, values in design.items()}
    alone = rw.multilabel(truth[NORTH], scores[NORTH], **own, **options)

    assert group.n_cells_dropped == alone.n_cells_dropped > 0
    for end in ("value", "low", "high"):
        assert getattr(group.auc, end) == pytest.approx(getattr(alone.auc, end))


def test_no_interval_of_labels_is_computed_until_it_is_read(monkeypatch):
    monkeypatch.setattr(Averaged, "interval", lambda self: pytest.fail("It did not wait."))
    monkeypatch.setattr(Averaged, "markers", property(lambda self: pytest.fail("Too early.")))
    result = rw.multilabel(TRUTH, SCORES, by=SITE, names={"north": "North"})

    assert result.groups["north"].auc.value == pytest.approx(
        roc_auc_score(TRUTH[NORTH], SCORES[NORTH])
    )


def test_an_average_has_no_score_and_a_group_says_which_class_it_lacks():
    classes = np.where(NORTH, np.arange(200) % 2, np.arange(200) % 3)
    result = rw.multiclass(classes, dict(enumerate(SCORES.T)), by=SITE)
    north = result.tidy().filter(group="north")

    assert north["score"].to_list() == [None, "0", "1"]
    assert north["value"][2] == pytest.approx(roc_auc_score(classes[NORTH], SCORES[NORTH, 1]))
    assert any("north: No row is of class '2'" in note for note in result.notes)


def test_users_keep_their_ids_in_a_group():
    users = 10 + np.arange(200) // 20
    result = rw.grouped_auc(TRUTH[:, 0], SCORES[:, 0], within=users, by=SITE)
    alone = rw.grouped_auc(TRUTH[NORTH, 0], SCORES[NORTH, 0], within=users[NORTH])

    assert result.groups["north"].summary().rows() == alone.summary().rows()
