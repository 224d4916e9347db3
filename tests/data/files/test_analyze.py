"""Files from end to end, through `rocwise analyze`."""

import pytest
from data.files.writers import by_readstat, text, xlsx

# Of the 9 pairs of an ill and a well row, 7 rank the ill one higher and 1 is tied.
ROWS = [("truth", "score"), (1, 4.5), (1, 3.5), (1, 2.5), (0, 3.5), (0, 1.5), (0, 0.5)]
AUC = 7.5 / 9


@pytest.fixture
def analyze(cli, tmp_path):
    def run(content, *options):
        path = tmp_path / "study"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("analyze", path, "--truth", "truth", "--score", "score", *options)

    return run


def curve(run):
    (only,) = run.json["curves"]
    return only["n_positive"], only["n_negative"], only["n_dropped"], only["auc"]["value"]


def test_an_untidy_export(analyze):
    content = (
        "Étude 4;\r\n\r\nTruth ;Score\r\nTRUE;>4\r\n1,0;3,5\r\n1;2,5\r\n;\r\n"
        "false;3,50\r\n0;1,5\r\n0;<1\r\n0;999\r\nNA;2\r\n"
    ).encode("cp1252")
    run = analyze(content, "--missing-code", "999", "--json")
    assert curve(run) == (3, 3, 2, pytest.approx(AUC))
    assert "given as <1" in run.out


def test_a_cutoff_at_a_limit_prints_as_the_limit(analyze):
    assert ">500" in analyze("truth,score\n1,>500\n1,>500\n0,500\n0,3\n").out.split("Notes")[0]


def test_none_is_a_grade(analyze):
    grades = dict(zip([0.5, 1.5, 2.5, 3.5, 4.5], ["None", "trace", "+", "++", "+++"], strict=True))
    content = xlsx([ROWS[0], *((truth, grades[score]) for truth, score in ROWS[1:])])
    assert "--score-order" in analyze(content).err
    run = analyze(content, "--score-order", ",".join(grades.values()), "--json")
    assert curve(run) == (3, 3, 0, pytest.approx(AUC))


@pytest.mark.parametrize("positive", [("--positive", "Dead"), ("--positive", "1"), ()])
def test_a_class_is_named_by_label_or_code(analyze, tmp_path, positive):
    labels = {"truth": {0: "Alive", 1: "Dead"}}
    content = by_readstat(ROWS, "write_sav", tmp_path, variable_value_labels=labels)
    assert curve(analyze(content, *positive, "--json")) == (3, 3, 0, pytest.approx(AUC))


def test_a_stray_label_is_placed(analyze):
    run = analyze("Title\n" + text([*ROWS, ("l", 2)]))
    assert run.status == 2
    assert "'l'" in run.err
    assert "row 9" in run.err


def test_leaving_out_the_columns_points_to_the_columns_command(cli, tmp_path):
    (tmp_path / "a.csv").write_text(text(ROWS))
    run = cli("analyze", tmp_path / "a.csv")
    assert run.status == 2
    assert "rocwise columns" in run.err
