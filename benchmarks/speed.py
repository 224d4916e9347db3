"""Time the library against its peers, and the command line, and print Markdown tables.

    python benchmarks/speed.py [--only WORD ...] [--most-rows N] [--tools NAME ...]

Each tool runs in a process of its own with a time limit, and their answers must agree. The first
table has every job, and the second is for the manual. A missed target gives exit status 1.
"""

import argparse
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from jobs import JOBS, SIZES, Data

from rocwise.core.threads import cores

WORKER = Path(__file__).with_name("jobs.py")
TIME_LIMIT = 600
FORMS = ("pandas", "polars", "text labels", "weights")
CLASSES = "Four classes (ours with intervals)"
# (job, shape, rows): the least speed-up, and the peer if it is not simply the fastest.
TARGETS = {
    ("AUC", "float64", 10**2): (40, "scikit-learn"),
    ("AUC", "float64", 10**6): (5, None),
    ("AUC", "float64", 10**7): (4, None),
    ("AUC with interval", "float64", 10**6): (15, None),
    ("Curve", "float64", 10**6): (5, None),
    ("Average precision", "float64", 10**6): (2, None),
    **{("2,000 bootstrap AUCs", "float64", rows): (15, None) for rows in (200, 10**4, 10**5)},
    **{("Band", "float64", rows): (2, None) for rows in (10**4, 10**5)},
    ("Paired comparison", "float64", 10**6): (10, None),
}
for job in ("AUC", "Average precision"):
    TARGETS |= {(job, form, 10**2): (0.5, None) for form in FORMS}
    TARGETS |= {(job, form, 10**4): (1.5, None) for form in FORMS}
    TARGETS |= {(job, "weights", rows): (3, None) for rows in (10**6, 10**7)}
# The most that ten times the rows may cost, from a million.
GROWTH = {(CLASSES, "float64"): 15}
MOST_MEMORY, MOST_START_UP = 2.5, 2
# The rows of the short table.
HEADLINES = [
    *(("AUC", "float64", rows) for rows in SIZES),
    ("AUC", "pandas", 10**4),
    ("AUC", "weights", 10**6),
    *((job, "float64", 10**6) for job in ("AUC with interval", "Curve", "Average precision")),
    ("Paired comparison", "float64", 10**6),
    (CLASSES, "float64", 10**6),
    ("2,000 bootstrap AUCs", "float64", 10**4),
    ("Band", "float64", 10**5),
]
MEMORY = """
import tracemalloc, rocwise as rw
from jobs import Data
data = Data("float64", 10**7)
rw.auc(data.y[:50_000], data.s[:50_000])
tracemalloc.start()
rw.auc(data.y, data.s)
print(tracemalloc.get_traced_memory()[1] / data.s.nbytes)
"""


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


def run_worker(tool, rows, names, tries=8):
    """Return a tool's results. rapidstats' bootstrap often crashes, so a crash is tried again."""
    command = [sys.executable, WORKER, tool, str(rows), *names]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=TIME_LIMIT)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    if not done.returncode:
        return results
    if tool == "rocwise" or not tries:
        sys.exit(f"{tool} failed at {rows:,} rows.")
    finished = {result[0] for result in results[:-1]}
    return results + run_worker(tool, rows, [n for n in names if n not in finished], tries - 1)


def measure(names, most_rows, tools):
    """Return {(job, shape, rows): {tool: seconds}}."""
    batches, times, answers = defaultdict(list), defaultdict(dict), {}
    for name in names:
        for rows in (rows for rows in JOBS[name].sizes if rows <= most_rows):
            for tool in JOBS[name].tools:
                batches[rows, tool].append(name)
    for (rows, tool), batch in sorted(batches.items()):
        if (tools and tool not in (*tools, "sort")) or (
            tool == "pROC" and not shutil.which("Rscript")
        ):
            continue
        for name, shape, seconds, answer in run_worker(tool, rows, batch):
            times[name, shape, rows][tool] = seconds
            first = answers.setdefault((name, shape, rows), answer)
            excess = answer - first if tool == "rocwise" else first - answer
            if (excess if JOBS[name].at_most_peer else abs(excess)) > JOBS[name].tolerance:
                sys.exit(f"{name}, {shape}, {rows:,} rows: {tool} gives {answer}, not {first}.")
    return times


def against(found, peer=None):
    """Return the fastest peer, or the named one, and how many times faster rocwise is."""
    peers = {tool: seconds for tool, seconds in found.items() if tool != "rocwise"}
    peer = peer or min(peers, key=peers.get, default=None)
    return (
        (peer, peers[peer] / found["rocwise"])
        if peer in peers and "rocwise" in found
        else (None, None)
    )


def cell(times, name, shape, rows):
    found = times.get((name, shape, rows), {})
    if "rocwise" not in found:
        return ""
    (peer, ratio), one_sort = against(found), times.get(("One sort", "float64", rows))
    if peer:
        text = f"{ratio:.{1 + (ratio < 1)}f}× {peer}" if ratio < 10 else f"{ratio:.0f}× {peer}"
        least = 2 if rows >= 10**6 else 1 if rows > 10**2 else 0.5
        text = f"**{text}**" if ratio < least else text
    else:
        text = f"{found['rocwise'] / one_sort['sort']:.0f} sorts" if rows >= 10**6 else ""
    size = "" if rows in SIZES else f" at {rows:,} rows"
    return ", ".join(filter(None, (duration(found["rocwise"]) + size, text)))


def label(name, shape):
    return name if shape == "float64" or len(JOBS[name].shapes) == 1 else f"{name}, {shape}"


def growth(times, name, shape):
    small, large = (times.get((name, shape, rows), {}).get("rocwise") for rows in SIZES[2:])
    return small and large and large / small


def print_library(times, names):
    print("| Job | 100 rows | 10⁴ | 10⁶ | 10⁷ | 10⁷ over 10⁶ |\n|---|--:|--:|--:|--:|--:|")
    for name in names[1:]:
        job = JOBS[name]
        # A size between the columns takes a free one.
        sizes = [
            size if size in job.sizes else {10**2: 200, 10**6: 10**5}.get(size) for size in SIZES
        ]
        for shape in job.shapes:
            cells = [cell(times, name, shape, rows) for rows in sizes]
            grown = growth(times, name, shape)
            cells.append(f"{grown:.0f}×" if grown else "")
            print(f"| {label(name, shape)} | {' | '.join(cells)} |")


def print_headlines(times):
    print("\n| Job | Rows | rocwise | Fastest peer | Speed-up |\n|---|--:|--:|---|--:|")
    for name, shape, rows in HEADLINES:
        found = times.get((name, shape, rows), {})
        peer, ratio = against(found)
        if peer:
            own, other = duration(found["rocwise"]), f"{peer}, {duration(found[peer])}"
            print(f"| {label(name, shape)} | {rows:,} | {own} | {other} | {ratio:.1f}× |")


def missed_targets(times):
    for (name, shape, rows), (least, peer) in TARGETS.items():
        peer, ratio = against(times.get((name, shape, rows), {}), peer)
        if peer and ratio < least:
            yield f"{label(name, shape)}, {rows:,} rows: {ratio:.2f}× {peer}, not {least}×"
    for (name, shape), most in GROWTH.items():
        if (grown := growth(times, name, shape)) and grown > most:
            yield f"{label(name, shape)}: 10⁷ rows take {grown:.1f}× the time of 10⁶, not {most}×"


def wall(*arguments, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def print_start_up():
    """Print the times of the light commands, and return the missed targets."""
    missed = []
    floor = wall("-c", "import numpy, click", repeats=15)
    print(f"\n| Command | Time | Over `import numpy, click`, {duration(floor)} |")
    print("|---|--:|--:|")
    light = ["--help", "interval --auc 0.8 --n-positive 90 --n-negative 90"]
    for command in (*light, "plan width --auc 0.7 --width 0.05"):
        seconds = wall("-m", "rocwise", *command.split(), repeats=15)
        name = command.split(" --")[0]
        print(f"| `rocwise {name}` | {duration(seconds)} | {seconds / floor:.2f}× |")
        if seconds > MOST_START_UP * floor:
            missed.append(f"rocwise {name}: {seconds / floor:.2f}× the floor, not {MOST_START_UP}×")
    return missed


def print_commands(most_rows):
    import polars as pl

    sizes, rows = [size for size in SIZES if size <= most_rows], defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        path, report = Path(folder, "rows.csv"), Path(folder, "report.html")
        commands = {
            "analyze": ["analyze"],
            "analyze --by, 5 groups": ["analyze", "--by", "site"],
            "analyze --report (HTML)": ["analyze", "--report", report],
            "compare, 2 scores": ["compare", "--score", "other"],
            "compare --cluster": ["compare", "--score", "other", "--cluster", "subject"],
        }
        for size in sizes:
            data = Data("text labels", size)
            columns = {"y": data.y, "s": data.s, "other": data.other, "site": data.groups % 5}
            pl.DataFrame(columns | {"subject": data.rng.integers(size // 4, size=size)}).write_csv(
                path
            )
            for name, (command, *options) in commands.items():
                arguments = (
                    "-m",
                    "rocwise",
                    command,
                    path,
                    "--truth",
                    "y",
                    "--score",
                    "s",
                    *options,
                )
                rows[name].append(duration(wall(*arguments, repeats=2 if size < 10**7 else 1)))
    print(f"\n| Command on a CSV file | {' | '.join(f'{size:,} rows' for size in sizes)} |")
    print("|---|" + "--:|" * len(sizes))
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", help="words in the names of the jobs to run")
    parser.add_argument("--most-rows", type=float, default=1e7)
    parser.add_argument("--tools", nargs="+")
    arguments = parser.parse_args()

    def wanted(name):
        return not arguments.only or any(word in name for word in arguments.only)

    print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}\n")
    names = [name for name in JOBS if name == "One sort" or wanted(name)]
    missed = []
    if len(names) > 1:
        times = measure(names, arguments.most_rows, arguments.tools)
        print_library(times, names)
        print_headlines(times)
        missed += missed_targets(times)
    if wanted("memory"):
        ratio = float(subprocess.check_output([sys.executable, "-c", MEMORY], cwd=WORKER.parent))
        print(f"\n`rw.auc` at 10⁷ rows adds {ratio:.2f}× the score array.")
        missed += [f"Memory: {ratio:.2f}× the scores, not {MOST_MEMORY}×"] * (ratio > MOST_MEMORY)
    if wanted("start-up"):
        missed += print_start_up()
    if wanted("commands"):
        print_commands(arguments.most_rows)
    if missed:
        sys.exit("\n".join(["\nMissed targets:", *missed]))


if __name__ == "__main__":
    main()
