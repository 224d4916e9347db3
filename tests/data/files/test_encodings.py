"""Bytes become text by what the user or the file says. An assumed code page is named."""

import pytest
from data.files.writers import by_readstat, cells, read, refusal, upload

import rocwise as rw

TABLE = "truth,score\n{},2\nb,1\n"


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1250", "léčen"), ("gbk", "阳性"), ("Shift_JIS", "陽性"), ("utf-16-le", "é")],
)
def test_a_named_encoding(encoding, label):
    columns = read(TABLE.format(label).encode(encoding), encoding=encoding)
    assert (cells(columns.columns[0]), columns.notes) == ([label, "b"], ())


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "klingon", "hex", "", 1252])
def test_a_wrong_encoding_is_refused(encoding):
    assert refusal(TABLE.format("é").encode("cp1252"), encoding=encoding).option == "encoding"


@pytest.mark.parametrize(("encoding", "label"), [("cp1250", "šť"), ("utf-16-le", "a")])
def test_what_is_not_windows_1252_either_asks_for_the_encoding(encoding, label):
    assert "set encoding" in str(refusal(TABLE.format(label).encode(encoding)))


def test_an_assumed_code_page_is_named():
    file = upload(TABLE.format("léčen").encode("cp1250"))
    assert "Windows-1252" in str(rw.columns(file))
    assert "Windows-1252" in str(rw.roc("truth", "score", data=file, positive="b"))
    for truth, score, options in [
        ("truth", "score", {"positive": "léčen"}),
        ("léčba", "score", {}),
        ("score", "truth", {"positive": 2}),
        ("score", "truth", {"positive": 2, "score_order": ["b", "léčen"]}),
    ]:
        with pytest.raises(rw.InputError, match=r"Windows-1252.*set encoding"):
            rw.roc(truth, score, data=file, **options)
    file = upload("truth,p,q\nléčen,2,1\nb,1,2\n".encode("cp1250"))
    with pytest.raises(rw.InputError, match="Windows-1252"):
        rw.multiclass("truth", {"léčen": "p", "b": "q"}, data=file)


@pytest.mark.parametrize("method", ["write_sav", "write_dta", "write_xport"])
@pytest.mark.parametrize("place", ["cell", "column label"])
def test_a_windows_byte_in_a_labelled_file(method, place, tmp_path):
    rows = [("truth", "score"), ("lQQn" if place == "cell" else "a", 2), ("b", 1)]
    labels = ["lQQn" if place != "cell" else "a", "b"]
    content = by_readstat(rows, method, tmp_path, column_labels=labels)
    content = content.replace(b"lQQn", "léčn".encode("cp1250"))
    assumed, named = read(content), read(content, encoding="cp1250")
    assert "Windows-1252" in assumed.notes[0]
    firsts = [cells(each.columns[0])[0] for each in (assumed, named)]
    assert firsts == (["léèn", "léčn"] if place == "cell" else ["a", "a"])


def test_an_assumed_code_page_is_named_for_a_folder(tmp_path):
    (tmp_path / "a.csv").write_bytes(TABLE.format("léčen").encode("cp1250"))
    with pytest.raises(rw.InputError, match=r"Windows-1252.*set encoding"):
        rw.roc("truth", "score", data=tmp_path, positive="léčen")
    assert rw.auc("truth", "score", data=tmp_path, positive="léčen", encoding="cp1250") == 1
