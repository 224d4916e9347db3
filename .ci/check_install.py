"""Install rocwise into empty environments outside the checkout, and use it there.

One gets a wheel built here, with the pinned libraries. The other gets the last commit through
`git+file://`, with the newest releases on the newest Python at hand.
"""

import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
EXAMPLES = """
import rocwise as rw
for name, example in rw.EXAMPLES.items():
    assert 0.5 < rw.analyze(data=rw.example(name), **example.arguments).curves[0].auc.value < 1
print(rw.example("dosage"))
"""
# What has broken with a new scikit-learn, NumPy or Python.
NEWEST = """
import platform, sys, warnings
import numpy as np, rocwise as rw
rng = np.random.default_rng(0)
ill = rng.random(10_000) < 0.2
score = rng.normal(size=10_000) + ill
if sys.platform == "linux":
    from resource import RUSAGE_SELF, getrusage
    accumulator = rw.Accumulator()
    accumulator.update(ill, score)
    before = getrusage(RUSAGE_SELF).ru_maxrss
    for step in range(2000):
        accumulator.update(ill, score + step / 1000)
    assert 1024 * (getrusage(RUSAGE_SELF).ru_maxrss - before) < 1.4 * 2000 * score.nbytes
import sklearn
from sklearn.linear_model import LogisticRegressionCV
warnings.simplefilter("ignore", FutureWarning)
ours, theirs = (
    LogisticRegressionCV(Cs=[1], cv=2, scoring=scoring, use_legacy_attributes=False)
    .fit(score[:, None], y)
    for scoring, y in ((rw.scorer(1, "average-precision"), 2 - ill), ("average_precision", ill))
)
assert np.allclose(ours.scores_, theirs.scores_), (ours.scores_, theirs.scores_)
print(f"Python {platform.python_version()}, scikit-learn {sklearn.__version__}")
"""
UV = (sys.executable, "-m", "uv", "--quiet")
READINGS = "readings.csv --truth cancer --score rating --reader reader --case case"
READINGS += " --modality modality"
# One use of every command, on the files of examples/.
COMMANDS = {
    "columns": "markers.csv",
    "analyze": "mice.csv --truth obese --score weight",
    "compare": "mice.csv --truth obese --score weight --score length",
    "risk": "risks.csv --truth event --risk new --risk old",
    "survival": "cohort.csv --truth status --positive died --censored alive --time years "
    "--score bilirubin --horizon 5",
    "readers": READINGS,
    "adjusted": "clinic.csv --truth disease --score stiffness --covariate age",
    "fit": "mice.csv --truth obese --predictor weight --predictor diet",
    "multiclass": "photos.csv --truth cat --score 1=p_cat --score 0=p_dog",
    "multilabel": "photos.csv --truth cat --truth dog --score p_cat --score p_dog",
    "grouped-auc": "holdout.csv --truth label --score new --within user",
    "interval": "--auc 0.8 --n-positive 50 --n-negative 50",
    "confusion": "--tp 45 --fp 5 --fn 5 --tn 45",
    "plan width": "--auc 0.7 --width 0.05",
    "plan test": "--auc 0.8 --reference 0.7 --power 0.9",
    "plan compare": "--auc1 0.8 --auc2 0.75 --correlation 0.5 --power 0.8",
    "plan accuracy": "--sensitivity 0.9 --width 0.1",
    "plan goal": "--sensitivity 0.9 --min-sensitivity 0.8 --power 0.8",
    "plan validation": "--prevalence 0.2 --auc 0.8",
    "plan readers": f"--pilot {READINGS} --difference 0.05 --n-readers 8 --power 0.8",
}
OFFERED = "from rocwise.analyses.catalog import ANALYSES; [print(x.command) for x in ANALYSES]"


def run(*command, folder):
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def fetch(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(100):
        try:
            return direct.open(address, timeout=10).read().decode()
        except urllib.error.HTTPError:
            raise
        except OSError:
            time.sleep(0.2)
    sys.exit(f"No answer from {address}")


def check_page(rocwise, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [rocwise, "serve", "--no-browser", "--port", str(port)], cwd=folder
    ) as server:
        try:
            files = re.findall(
                r'(?:src|href)="/?([^"#:]+\.(?:js|css))"', fetch(f"http://127.0.0.1:{port}/")
            )
            assert files
            for file in files:
                assert fetch(f"http://127.0.0.1:{port}/{file}")
        finally:
            server.terminate()


def newest_python():
    """Return the newest of this Python and those of pyenv, since new libraries drop old ones."""
    found = {sys.version_info[:3]: Path(sys.executable)}
    for path in Path.home().glob(".pyenv/versions/3.*/bin/python"):
        if re.fullmatch(r"[\d.]+", version := path.parents[1].name):
            found[tuple(map(int, version.split(".")))] = path
    return found[max(found)]


def check(requirements, python, folder):
    run(*UV, "venv", "--python", python, folder / "env", folder=folder)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(*UV, "pip", "install", "--python", "env", *requirements, folder=folder)
    dosage = run(programs / "python", "-c", EXAMPLES, folder=folder)
    assert Path(dosage).is_relative_to(folder)
    reports = [f"study.{suffix}" for suffix in ("html", "xlsx", "docx")]
    columns = ("--score", "dose", "--positive-counts", "dies", "--negative-counts", "lives")
    outputs = [f"--report={name}" for name in reports]
    assert "0.847" in run(
        programs / "rocwise", "analyze", dosage, *columns, *outputs, folder=folder
    )
    assert all((folder / name).stat().st_size > 5_000 for name in reports)
    check_page(programs / "rocwise", folder)
    return programs


def check_commands(programs):
    examples = CHECKOUT / "examples"
    offered = run(programs / "python", "-c", OFFERED, folder=examples).splitlines()
    assert {"columns", *offered} == COMMANDS.keys()
    for command, words in COMMANDS.items():
        assert run(programs / "rocwise", *shlex.split(f"{command} {words}"), folder=examples)


def main():
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        run(*UV, "build", "--wheel", "-o", first, folder=CHECKOUT)
        pinned = ("-c", CHECKOUT / "constraints.txt", next(Path(first).glob("*.whl")))
        check_commands(check(pinned, sys.executable, Path(first).resolve()))
        programs = check([f"git+{CHECKOUT.as_uri()}"], newest_python(), Path(second).resolve())
        versions = run(programs / "python", "-c", NEWEST, folder=second)
    print(f"The wheel works, and so does the git install on {versions}.")


if __name__ == "__main__":
    main()
