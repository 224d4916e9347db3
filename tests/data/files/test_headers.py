"""Files without a header, with titles or blank headings, or with a column for each class."""

import random
import shlex

import pytest
from data.files.writers import by_polars, cells, ods, read, refusal, row_numbers, text, upload, xlsx

import rocwise as rw

# Of the 16 pairs, 12 are in order.
BARE = [(0.15, 1), (0.9, 1), (0.8, 1), (0.7, 1), (0.2, 0), (0.3, 0), (0.4, 0), (0.5, 0)]
WORDS = ("well", "ill")
WRITERS = {
    "commas": text,
    "semicolons": lambda rows: text(rows, ";").replace(".", ","),
    "spaces": lambda rows: text(rows, " "),
    "xlsx": xlsx,
    "ods": ods,
}


@pytest.fixture(params=WRITERS)
def write(request):
    return WRITERS[request.param]


def names(content, **options):
    return [column.name for column in rw.columns(upload(content), **options).columns]


@pytest.mark.parametrize(
    "rows",
    [
        BARE,
        [(x, WORDS[y]) for x, y in BARE],
        [(x, y, f"P{i}") for i, (x, y) in enumerate(BARE)],
        [(x, WORDS[y], "NA" if i == 0 else i * i) for i, (x, y) in enumerate(BARE)],
    ],
    ids=["numbers", "labels", "names", "missing"],
)
def test_a_file_without_a_header_is_read_whole(write, rows):
    file = upload(write(rows))
    overview = rw.columns(file)
    assert (overview.n_rows, overview.truth, overview.score) == (8, "column 2", "column 1")
    curve = rw.roc("column 2", "column 1", data=file, positive=rows[0][1])
    assert (curve.n_positive, curve.auc) == (4, 0.75)
    assert "Row 1 looks like data" in str(curve)
    with pytest.raises(rw.InputError, match=r"'column 1', 'column 2'.*set header to 1"):
        rw.roc(str(rows[0][1]), "0.15", data=file)


def test_the_header_row_can_be_named(write):
    content = write([("Synthetic",), (), (2019, 2020), *BARE])
    assert names(content, header=3) == ["2019", "2020"]
    assert rw.auc("2020", "2019", data=upload(content), header=3) == 0.75
    assert refusal(content, header=2).option == refusal(content, header=99).option == "header"
    assert rw.columns(upload(write([("x", "y"), *BARE])), header="none").n_rows == 9


@pytest.mark.parametrize("header", [0, -1, True, 1.5, "first"])
def test_header_is_a_row_or_none(header):
    assert "counted from 1" in str(refusal("truth,score\n1,2\n", header=header))


@pytest.mark.parametrize("option", [{"header": 1}, {"encoding": "gbk"}])
def test_an_option_that_a_format_has_no_use_for(option):
    content = by_polars([("truth", "score"), (1, 2)], "write_parquet")
    assert refusal(content, **option).option in option


def test_the_numbers_that_pandas_gives_its_columns_may_be_data(write):
    file = upload(write([(0, 1), *BARE]))
    assert rw.auc("1", "0", data=file) == 0.75
    with pytest.raises(rw.InputError, match="Set header to 1 or to 'none'"):
        rw.columns(file)


def test_numbers_among_the_headings(write):
    assert names(write([(450, "y"), *((x, WORDS[y]) for x, y in BARE)])) == ["450", "y"]


@pytest.mark.parametrize("header", [("x", "y"), ("x", "y", "a"), ("x", "y", "a", "b")])
@pytest.mark.parametrize("write", [text, xlsx])
@pytest.mark.parametrize("last", [("Site:", "North"), ("Site", "North"), ("Year", 2024)])
def test_a_title_of_several_cells_is_no_header(write, header, last):
    body = [(x, WORDS[y], "f", 40)[: len(header)] for x, y in BARE]
    content = write([("Study", "Sepsis", *last), header, *body])
    assert names(content) == list(header)


def test_a_first_subject_with_words_alone_is_no_header(write):
    rows = [("id", "y", "x"), ("P1", "ill", "clotted"), ("P2", "well", 2), ("P3", "well", 3)]
    assert names(write(rows)) == ["id", "y", "x"]


@pytest.mark.parametrize("write", [text, xlsx])
@pytest.mark.parametrize("classes", [("well", "ill"), ("0", "1")])
def test_the_blank_corner_of_a_table_of_counts(write, classes):
    file = upload(write([(None, *classes), (1.5, 3, 1), (2.5, 1, 3)]))
    counts = {"negative_counts": classes[0], "positive_counts": classes[1]}
    assert rw.roc_from_counts("column 1", data=file, **counts).auc == 0.75


@pytest.mark.parametrize(
    "content",
    [
        "truth score\n1 2.5\n0 NA\n",
        "truth score\n1 2,5\n0 NA\n",
        "  truth   score \n      1     2.5 \n\n      0      NA\n",
        "  truth score\n1     1   2.5\n2     0    NA\n",
        'Synthetic data, first wave\ntruth score x\n1 2.5 "a b"\n0 NA c\n',
    ],
)
def test_columns_separated_by_spaces(content):
    assert [cells(x) for x in read(content).columns] == [["1", "0"], [2.5, None]]
    assert {"truth", "score"} <= set(names(content))


def test_a_gap_among_spaces_shifts_nothing():
    assert "write NA in a blank" in str(refusal("truth score age\n1 2 40\n0   50\n1 3 60\n"))


def test_a_single_column_keeps_its_spaces():
    assert names("CRP level\n1\n2\n") == ["CRP level"]


@pytest.mark.parametrize("write", [text, xlsx])
def test_one_column_for_each_class(write, cli, tmp_path):
    rows = [(None, "Controls", "Patients"), (1, "<1", 2), (2, 3, 4), (3, 2, "NA"), (4, 5, None)]
    path = tmp_path / "wide"
    path.write_bytes(upload(write([*rows, ("Mean", 3, 3), ("N", 4, 2)])).content)
    study = rw.analyze(data=path, positive="patients", negative="Controls", missing="drop")
    assert "rows 6, 7" in str(study)
    command = shlex.split(study.to_document().provenance.command)
    (curve,) = cli(*command[1:], "--json").json["curves"]
    assert (curve["n_positive"], curve["n_negative"], curve["auc"]["value"]) == (2, 4, 4.5 / 8)
    with pytest.raises(rw.InputError, match="a row is not one subject"):
        rw.analyze(data=path, positive="Patients", negative="Controls", by="column 1")


def test_header_and_encoding_are_reproduced(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(text((x, ("zdravý", "léčen")[y]) for x, y in BARE).encode("cp1250"))
    options = {"header": "none", "encoding": "cp1250"}
    study = rw.analyze("column 2", "column 1", data=path, positive="léčen", **options)
    command = shlex.split(study.to_document().provenance.command)
    assert cli(*command[1:], "--json").json["curves"][0]["auc"]["value"] == 0.75
    assert row_numbers(read(path, [("column 1", "score")], **options)) == list(range(1, 9))


def test_a_first_subject_of_a_rare_class_is_no_header(write):
    rows = [("ill", 0.9), *(("well", i / 8) for i in range(8))]
    assert rw.columns(upload(write(rows))).n_rows == 9


def test_labels_alone_are_no_header(write):
    content = write([("low", "ill"), ("low", "well"), ("high", "ill"), ("high", "well")])
    assert names(content) == ["column 1", "column 2"]
    assert "looks like data" in str(refusal(content, [("low", "label"), ("ill", "label")]))


def test_a_title_over_a_table_of_words():
    assert names("Study:,Sepsis\ngrade,y\nlow,ill\nhigh,well\nlow,well\n") == ["grade", "y"]
    assert names("Age:,Died:\n40,1\n50,0\n") == ["Age:", "Died:"]


def test_no_subject_of_a_random_table_is_taken_for_its_header():
    draw = random.Random(0)
    kinds = [
        lambda i: f"P{i}",
        lambda i: draw.choice(["low", "mid", "high", "NA"]),
        lambda i: draw.choice(["", 2.5, i, "<1"]),
        lambda i: f"2024-01-{i + 1:02}",
        lambda i: "".join(draw.choices("abcdefgh", k=6)),
    ]
    for _ in range(150):
        makers = [lambda i: WORDS[i % 2], *draw.choices(kinds, k=draw.randint(1, 4))]
        body = [[make(i) for make in makers] for i in range(draw.randint(4, 25))]
        header = ["y", "a", "b", "c", "d"][: len(makers)]
        assert names(text([header, *body])) == header
        assert rw.columns(upload(text([*row, i / 7] for i, row in enumerate(body)))).n_rows == len(
            body
        )


RATINGS = [(1, 5, 4, 3, 2), (0, 1, 2, 1, 3), (1, 4, 5, 2, 4)]


@pytest.mark.parametrize("writer", [text, xlsx])
@pytest.mark.parametrize(
    "head",
    [
        [("y", "Lee", "", "Ng", ""), ("", "CT", "MR", "CT", "MR")],
        [("A study", "", "", "", ""), ("", "Lee", "", "Ng", ""), ("y", "CT", "MR", "CT", "MR")],
        [("y", "Lee", "Lee", "Ng", "Ng"), ("y", "CT", "MR", "CT", "MR")],
    ],
)
def test_a_header_in_two_rows_is_joined(writer, head):
    file = upload(writer([*head, *RATINGS]))
    names = [each.name for each in rw.columns(file).columns]
    assert names == ["y", "Lee_CT", "Lee_MR", "Ng_CT", "Ng_MR"]
    found = read(file, [("y", "number"), ("Ng_CT", "score")])
    assert list(map(cells, found.columns)) == [[1, 0, 1], [3, 1, 2]]
    assert row_numbers(found)[0] == len(head) + 1


@pytest.mark.parametrize(
    "rows",
    [
        [("y", "a", "b", "c", "d"), ("", "mg", "mg", "kg", "kg"), *RATINGS],
        [("y", "a", "", "b", ""), *[(at % 2, "pos", "neg", "pos", "neg") for at in range(4)]],
    ],
)
def test_units_and_data_are_no_second_row_of_a_header(rows):
    assert "a" in [each.name for each in rw.columns(upload(text(rows))).columns]
