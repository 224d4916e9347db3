"""Install rocwise into empty environments outside the checkout, and use it there.

One gets a wheel built here, and the other the last commit through `git+file://`.
"""

import re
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


def check(requirement, folder):
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(*uv, "venv", "--python", sys.executable, folder / "env", folder=folder)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    pins = ("-c", CHECKOUT / "constraints.txt")
    run(*uv, "pip", "install", "--python", "env", *pins, requirement, folder=folder)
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


def main():
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        run(sys.executable, "-m", "uv", "--quiet", "build", "--wheel", "-o", first, folder=CHECKOUT)
        check(next(Path(first).glob("*.whl")), Path(first).resolve())
        check(f"git+{CHECKOUT.as_uri()}", Path(second).resolve())
    print("The wheel and the git install both work.")


if __name__ == "__main__":
    main()
