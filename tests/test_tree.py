"""What keeps the source easy to search."""

import re
from collections import Counter
from pathlib import Path

import rocwise


def test_no_two_classes_share_a_name():
    files = Path(rocwise.__file__).parent.rglob("*.py")
    texts = (file.read_text(encoding="utf-8") for file in files)
    names = Counter(name for text in texts for name in re.findall(r"^class (\w+)", text, re.M))

    assert names["Roc"] == 1
    assert [name for name, count in names.items() if count > 1] == []
