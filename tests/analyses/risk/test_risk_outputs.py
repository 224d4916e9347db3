"""Subgroups, refusals, reports and the command of `risk`."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import rocwise as rw

FILE = Path(__file__).parents[3] / "examples" / "risks.csv"
ROWS = pl.read_csv(FILE)
TRUTH, RISK = ROWS["event"].to_numpy(), ROWS["new"].to_numpy()


@pytest.fixture(scope="module")
def result():
    return rw.risk("event", ["new", "old"], data=FILE, by="site", thresholds=[0.1, 0.2])


def test_a_group_is_its_rows_alone(result):
    assert list(result.groups) == ["east", "north", "west"]
    rows = ROWS.filter(site="north")
    alone = rw.risk("event", ["new", "old"], data=rows, thresholds=[0.1, 0.2])
    assert result.groups["north"].without_record() == alone.without_record()
    assert result.summary()["group"].to_list()[::2] == [None, "east", "north", "west"]
    assert result.to_frame()["slope_low"][0] == result.models["new"].slope.low


def test_sites_may_be_both_clusters_and_groups(result):
    both = rw.risk("event", "new", data=FILE, by="site", cluster="site")
    assert both.groups["west"].models["new"].slope == result.groups["west"].models["new"].slope
    assert both.models["new"].slope.method.startswith("cluster-t")
    assert any("one cluster" in note for note in both.notes)


def test_groups_without_a_name_are_called_groups():
    found = rw.risk(TRUTH, RISK, by=ROWS["site"].to_numpy())
    assert found.to_document().sections[-1].heading == "By group"


def test_the_first_figure_has_the_calibration_of_every_model(result):
    assert {"new", "old"} <= {line.get_label() for line in result.plot().get_lines()}


def test_the_findings_give_the_thresholds_of_most_benefit_and_not_a_long_tail():
    # Treating the 100 at 10% pays up to 10%. One positive at 90% pays, a little, from 21% to 90%.
    risks = np.repeat([0.005, 0.1, 0.2, 0.9], [1000, 100, 50, 1])
    truth = np.isin(np.arange(len(risks)), [*range(1000, 1020), len(risks) - 1])
    found = rw.risk(truth, risks).to_document().findings[1]
    assert found.endswith("mainly at the thresholds examined from 0.6% to 10%.")


def test_a_curve_that_ends_on_the_last_negative_keeps_its_upper_limit():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        risks = rng.uniform(0.05, 0.9, 300).round(2)
        truth = (rng.random(300) < risks) & (risks < risks.max())
        assert rw.risk(truth, risks, thresholds=0.5).models["risk"].calibration_curve.high[-1] < 1


def test_a_group_without_events_gets_a_note():
    found = rw.risk(TRUTH, RISK, by=np.where((TRUTH == 0) & (RISK < 0.02), "low", "rest"))
    assert list(found.groups) == ["rest"]
    assert "low is in the overall results only" in found.notes[0]
    document, size = found.to_document(), np.sum((TRUTH == 0) & (RISK < 0.02))
    assert document.sections[-1].blocks[0].rows[0] == ["low", f"0 / {size}", *[None] * 5]
    assert "each group of group but low, which had too few data" in " ".join(document.methods)


def test_the_report_leads_with_the_findings_and_has_every_figure(result, tmp_path):
    document = result.to_document()
    assert f"slope {result.models['new'].slope.value:.3f}" in document.findings[1]
    assert len(document.method_paragraphs()) == 4
    names = ["calibration", "net-benefit", "calibration-1", "calibration-2", "roc", "forest"]
    assert [each.name for each in document.figures()][:6] == names
    assert {"Cox", "Brier", "Vickers"} <= {paper.split()[0] for paper in document.references}
    for suffix in ("html", "xlsx", "json"):
        result.save(tmp_path / f"report.{suffix}")
    assert json.loads((tmp_path / "report.json").read_text()) == result.to_dict()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    model = result.models["new"]
    for part, word in [
        (model, "Brier"),
        (model.calibration_curve, "Low"),
        (result.pairs[0], "20%"),
    ]:
        assert word in str(part)


def test_the_command_gives_the_same(result, cli):
    words = ("--truth", "event", "--risk", "new", "--risk", "old", "--by", "site")
    printed = cli("risk", FILE, *words, "--thresholds", "10%,0.2", "--json").json
    assert printed.pop("record")
    assert printed == result.without_record()


@pytest.mark.parametrize(
    ("risk", "options", "message"),
    [
        (RISK * 100, {}, "percentages"),
        (logit(RISK), {}, "log odds"),
        (np.r_[RISK[:-1], 99], {}, "1 value outside .first in row 899.. Correct"),
        (RISK * 1000, {}, "fit a model"),
        (RISK, {"direction": "lower"}, "does not apply"),
        (RISK, {"thresholds": [10]}, "For 10%, write 0.1"),
        (RISK, {"thresholds": []}, "from 1 to 200"),
        (RISK, {"by": ROWS["site"], "prevalence": 0.1}, "sample_weight"),
        (dict.fromkeys(range(21), RISK), {}, "limit is 20"),
        (dict.fromkeys(range(20), RISK), {"by": np.arange(900) % 30}, "limit is 23"),
    ],
)
def test_bad_input_is_refused_with_its_cause(risk, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.risk(TRUTH, risk, **options)


@pytest.mark.parametrize(
    ("risk", "note"),
    [
        (np.full(900, 0.2), "slope of risk is undefined"),
        (TRUTH, "separate the classes"),
        (RISK * 1e-200, "Observed/expected is undefined"),
        (1 - RISK, "other class"),
        (RISK / 5, "case-control"),
    ],
)
def test_odd_risks_get_a_note(risk, note):
    found = rw.risk(TRUTH, {"risk": risk, "other": RISK / 4})
    assert note in " ".join(found.notes)
    assert len(found.to_frame()) == 2
    assert json.dumps(found.to_dict(), allow_nan=False)
    assert found.to_document().figures()
