"""What keeps the source easy to search."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import rocwise


def test_no_two_classes_share_a_name():
    files = Path(rocwise.__file__).parent.rglob("*.py")
    texts = (file.read_text(encoding="utf-8") for file in files)
    names = Counter(name for text in texts for name in re.findall(r"^class (\w+)", text, re.M))

    assert names["Roc"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_the_folders_of_tests_mirror_those_of_the_source():
    source, tests = Path(rocwise.__file__).parent, Path(__file__).parent
    tested = {file.parent.relative_to(tests).as_posix() for file in tests.rglob("test_*.py")}
    packages = {file.parent.relative_to(source).as_posix() for file in source.rglob("__init__.py")}

    assert tested - packages == {"peers"}
    assert {name for name in packages if "/" not in name} <= {x.split("/")[0] for x in tested}
    # These two have their code in folders, and so their tests.
    assert not tested & {"analyses", "stats"}


def test_no_modules_of_stats_import_each_other_in_a_circle():
    source, imports = Path(rocwise.__file__).parent, {}
    for file in (source / "stats").rglob("*.py"):
        found = re.findall(r"from rocwise\.(\S+) import (\([^)]*\)|.*)", file.read_text("utf-8"))
        # What follows `import` may be a module too.
        named = {f"{of}.{x}" for of, rest in found for x in re.findall(r"(?<!as )\b\w+", rest)}
        module = ".".join(file.relative_to(source).with_suffix("").parts)
        imports[module] = named | {of for of, _ in found}

    assert "stats.inference.recipe" in imports["stats.risk.overall"]
    TopologicalSorter(imports).prepare()
