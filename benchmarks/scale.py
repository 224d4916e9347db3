"""Time exact answers on data that stay outside memory, and print a Markdown table.

    python benchmarks/scale.py [--capped-rows 3e8] [--cap-gib 2] [--rows 1e7 1e8] [--spark-rows 1e7]
                               [--gate-rows 1e8] [--user-rows 1e8] [--risk-rows 1e8]

A size of 0 skips that target. Each job is a process of its own, and its time leaves out the start
of Python and of Spark. The data are synthetic, and are written to a temporary folder. Needs Linux.
"""

import argparse
import itertools
import json
import math
import os
import platform
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The Parquet file, and the scratch files of an analysis.
DISK_BYTES_PER_ROW = 36
GATE_BYTES_PER_ROW = 240
USER_BYTES_PER_ROW = 100
WARM_UP_ROWS = 100_000

# The columns of users that `write_users` makes.
USERS = {"usual": "50 rows a user", "skewed": "a third in one user", "many": "4 rows a user"}
# Wilcoxon's rank sum in each user. The two windows share one sort, and give ties their mean rank.
WINDOW_QUERY = """
    SELECT avg((ranks - m * (m + 1) / 2) / m / n) FROM (
        SELECT sum(truth * twice) / 2 AS ranks, sum(truth) AS m, sum(1 - truth) AS n FROM (
            SELECT {user}, truth, rank() OVER sorted + count(*) OVER sorted AS twice FROM log
            WINDOW sorted AS (PARTITION BY {user} ORDER BY score)
        ) GROUP BY {user}
    ) WHERE m > 0 AND n > 0
"""


def write(path: str, rows: int) -> dict:
    """Write distinct scores in random-looking order, whose AUC is known without sorting them.

    The ranks are 0 to rows - 1, shuffled by a multiplier with no factor in common with `rows`. So
    the ranks of the positives give the AUC by Wilcoxon's rank sum.
    """
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    multiplier = next(x for x in range(int(rows * 0.618), 2 * rows) if math.gcd(x, rows) == 1)
    random, m, rank_sum = np.random.default_rng(0), 0, 0
    schema = pa.schema({"truth": pa.int8(), "score": pa.float64()})
    with parquet.ParquetWriter(path, schema, use_dictionary=["truth"]) as writer:
        for start in range(0, rows, 2**20):
            rank = np.arange(start, min(rows, start + 2**20)) * multiplier % rows
            score = (rank + random.random(len(rank)) / 2) / rows
            truth = random.random(len(rank)) < 0.9 * score**2
            m, rank_sum = m + int(truth.sum()), rank_sum + int(rank @ truth)
            writer.write_table(pa.table([truth.view(np.int8), score], schema=schema))
    return {"auc": (rank_sum - m * (m - 1) // 2) / (m * (rows - m))}


def write_log(path: str, twins: int) -> dict:
    """Write a log of two models beside the scores at `path`, with a user for each of their rows.

    The first `twins` users get a second, equal row at the log's end. Each user's weights add up to
    4, so the gate must find what a plain comparison finds with one row a user.
    """
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    def tables(second: bool):
        random, start = np.random.default_rng(1), 0
        for batch in parquet.ParquetFile(path).iter_batches(2**20):
            truth, new = (each.to_numpy() for each in batch.columns)
            user = np.arange(start, start := start + len(new))
            old, weight = new + random.normal(0, 0.1, len(new)), 1.0 + user % 3
            weight = 4 - weight if second else np.where(user < twins, weight, 4)
            columns = {"truth": truth, "new": new, "old": old, "user": user, "weight": weight}
            table = pa.table(columns | {"second": np.full(len(new), second)})
            yield table.filter(user < twins) if second else table
            if second and start >= twins:
                return

    log = Path(path).with_name("log.parquet")
    with parquet.ParquetWriter(
        log, next(tables(False)).schema, use_dictionary=["weight"]
    ) as writer:
        for table in itertools.chain(tables(False), tables(True)):
            writer.write_table(table)
    return {"path": str(log)}


def write_users(path: str, rows: int) -> dict:
    """Replace the scores at `path` by the same with `USERS`, and return their Brier score."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random, errors, source = np.random.default_rng(2), 0.0, parquet.ParquetFile(path)
    schema = pa.schema([*source.schema_arrow, *((name, pa.int64()) for name in USERS)])
    with parquet.ParquetWriter(f"{path}.new", schema, use_dictionary=["truth"]) as writer:
        for batch in source.iter_batches(2**20):
            truth, score = (each.to_numpy() for each in batch.columns)
            usual, many = (random.integers(0, rows // size, len(score)) for size in (50, 4))
            skewed = usual * (random.random(len(score)) > 1 / 3)
            writer.write_table(pa.table([truth, score, usual, skewed, many], schema=schema))
            errors += float(np.square(score - truth).sum())
    Path(f"{path}.new").replace(path)
    return {"brier": errors / rows}


def timed(work) -> dict:
    start = time.perf_counter()
    auc = work()
    return {"auc": auc, "seconds": time.perf_counter() - start}


def with_interval(data) -> float:
    import rocwise as rw

    return rw.roc("truth", "score", data=data).interval().value


def warm_up(cap: int) -> None:
    """Set a limit on the address space, which is stricter than one on resident memory."""
    if cap:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    import polars as pl

    with_interval(pl.LazyFrame({"truth": [0, 0, 1, 1], "score": [1, 3, 2, 4]}))


def usage() -> dict:
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {"peak": int(peak[1]) * 1024, "cpu": time.process_time()}


def local(path: str, cap: int) -> dict:
    warm_up(cap)
    return timed(lambda: with_interval(path)) | usage()


def gate(path: str, cap: int) -> dict:
    """Run the gate on a log or, without a cap, the plain comparison that it must agree with."""
    warm_up(cap)
    import polars as pl

    import rocwise as rw

    options = {"data": path, "cluster": "user", "sample_weight": "weight"}
    if not cap:
        options = {"data": pl.scan_parquet(path).filter(~pl.col("second"))}
    start = time.perf_counter()
    result = rw.compare("truth", ["new", "old"], margin=0.005, **options)
    gap = result.pairs[0].difference
    found = {"auc": result.curves["new"].auc, "gap": [gap.value, gap.se]}
    return found | {"seconds": time.perf_counter() - start} | usage()


def mean_within(data, user: str) -> float:
    import rocwise as rw

    return rw.grouped_auc("truth", "score", within=user, data=data).auc.value


def within(path: str, cap: int, user: str) -> dict:
    warm_up(cap)
    return timed(lambda: mean_within(path, user)) | usage()


def within_on_duckdb(path: str, _: int, user: str) -> dict:
    import duckdb

    with tempfile.TemporaryDirectory() as scratch:
        connection = duckdb.connect(config={"temp_directory": scratch})
        connection.execute("SET enable_progress_bar = false")
        connection.read_parquet(path).create_view("log")
        return (
            timed(lambda: connection.sql(WINDOW_QUERY.format(user=user)).fetchall()[0][0]) | usage()
        )


def risks(path: str, cap: int) -> dict:
    warm_up(cap)
    import rocwise as rw

    found = timed(lambda: rw.risk("truth", "score", data=path).models["score"])
    return found | {"auc": found["auc"].auc.value, "brier": found["auc"].brier.value} | usage()


def timed_on_spark(path: str, prepare) -> dict:
    """Time the work that `prepare` returns once Spark runs, after a trial on a few rows."""
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    frame, work = spark.read.parquet(path), prepare()
    work(frame.sample(min(1.0, WARM_UP_ROWS / frame.count()), seed=0))
    result = timed(lambda: work(frame))
    spark.stop()
    return result


def on_spark(path: str, bins: int) -> dict:
    """Time rocwise if `bins` is negative, and otherwise Spark's evaluator."""
    from pyspark.ml.evaluation import BinaryClassificationEvaluator as Evaluator

    def evaluator():
        return Evaluator(rawPredictionCol="score", labelCol="truth", numBins=bins).evaluate

    return timed_on_spark(path, evaluator if bins >= 0 else lambda: with_interval)


def within_on_spark(path: str, as_sql: int) -> dict:
    def work(frame) -> float:
        if not as_sql:
            return mean_within(frame, "usual")
        frame.createOrReplaceTempView("log")
        return frame.sparkSession.sql(WINDOW_QUERY.format(user="usual")).first()[0]

    return timed_on_spark(path, lambda: work)


_OF_USERS = (write_users, within, within_on_duckdb, within_on_spark, risks)
JOBS = {job.__name__: job for job in (write, write_log, local, gate, on_spark, *_OF_USERS)}


def run(job, path: Path, number: int, *more: str) -> dict:
    command = [sys.executable, __file__, "--job", job.__name__, str(path), str(number), *more]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1_800)
    if done.returncode:
        sys.exit(f"{job.__name__} failed:\n{done.stderr[-4_000:]}")
    return json.loads(done.stdout.splitlines()[-1])


class Data:
    """A folder with one Parquet file, and its true AUC. A folder is always read in parts."""

    def __init__(self, parent: str, rows: int) -> None:
        self.rows = min(rows, shutil.disk_usage(parent).free // DISK_BYTES_PER_ROW)
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.file = self.folder / "scores.parquet"
        self.auc = run(write, self.file, self.rows)["auc"]

    def __enter__(self) -> "Data":
        return self

    def __exit__(self, *_) -> None:
        shutil.rmtree(self.folder)

    def checked(self, result: dict, tolerance: float = 0.0) -> dict:
        if abs(result["auc"] - self.auc) > tolerance:
            sys.exit(f"The AUC of {self.rows:,} rows is {self.auc}, not {result['auc']}.")
        return result


def show(job: str, data: Data, result: dict, target: str = "", outcome: str = "") -> None:
    seconds, peak = result["seconds"], result.get("peak")
    cells = [job, f"{data.rows:,}", f"{seconds:.2f}", f"{seconds / data.rows * 1e9:,.0f}"]
    cells += [f"{peak / 2**20:,.0f}" if peak else "", f"{abs(result['auc'] - data.auc):.2g}"]
    print(f"| {' | '.join([*cells, target, outcome])} |", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "missed"


def under_a_cap(parent: str, rows: int, gib: float) -> None:
    with Data(parent, rows) as data:
        result = data.checked(run(local, data.file, int(gib * 2**30)))
        show("Parquet file, capped", data, result, f"runs in {gib:g} GiB", "met")


def gate_under_a_cap(parent: str, rows: int, gib: float) -> None:
    rows = min(rows, shutil.disk_usage(parent).free // GATE_BYTES_PER_ROW)
    with Data(parent, rows - rows // 10) as data:
        log = run(write_log, data.file, rows // 10)["path"]
        result = data.checked(run(gate, log, int(gib * 2**30)), 1e-10)
        # The two correct for the number of users in slightly different ways.
        expected, tolerance = run(gate, log, 0)["gap"], 1e-9 + 10 / rows
        if any(abs(a / b - 1) > tolerance for a, b in zip(result["gap"], expected, strict=True)):
            sys.exit(f"The difference and its error are {expected}, not {result['gap']}.")
        data.rows = rows
        outcome = f"met, in {result['cpu']:.0f} s of CPU time"
        show(
            "Gate with clusters and weights, capped", data, result, f"runs in {gib:g} GiB", outcome
        )


def with_users(parent: str, rows: int) -> Data:
    data = Data(parent, min(rows, shutil.disk_usage(parent).free // USER_BYTES_PER_ROW))
    data.brier = run(write_users, data.file, data.rows)["brier"]
    return data


def within_against_duckdb(parent: str, rows: int, gib: float) -> None:
    with with_users(parent, rows) as data:
        for user, shape in USERS.items():
            theirs = run(within_on_duckdb, data.file, 0, user)
            data.auc = theirs["auc"]
            ours = data.checked(run(within, data.folder, int(gib * 2**30), user), 1e-10)
            outcome = f"met, in {ours['cpu']:.0f} s of CPU time"
            show(f"AUC within users, {shape}, capped", data, ours, f"runs in {gib:g} GiB", outcome)
            ratio, cpu = (theirs[key] / ours[key] for key in ("seconds", "cpu"))
            outcome = f"rocwise is {ratio:.1f}× as fast ({cpu:.1f}× in CPU time)"
            judged = "rocwise 3× as fast", f"{outcome}, {verdict(ratio >= 3)}"
            show("DuckDB's window query", data, theirs, *judged)


def within_against_spark(parent: str, rows: int) -> None:
    with with_users(parent, rows) as data:
        theirs = run(within_on_spark, data.folder, 1)
        data.auc = theirs["auc"]
        ours = data.checked(run(within_on_spark, data.folder, 0), 1e-10)
        show("Spark, AUC within users", data, ours)
        ratio = theirs["seconds"] / ours["seconds"]
        outcome = f"rocwise is {ratio:.1f}× as fast, {verdict(ratio >= 2)}"
        show("Spark SQL's window query", data, theirs, "rocwise 2× as fast", outcome)


def risks_under_a_cap(parent: str, rows: int, gib: float) -> None:
    with with_users(parent, rows) as data:
        result = data.checked(run(risks, data.folder, int(gib * 2**30)))
        if abs(result["brier"] - data.brier) > 1e-10:
            sys.exit(f"The Brier score is {data.brier}, not {result['brier']}.")
        outcome = f"met, in {result['cpu']:.0f} s of CPU time"
        show("Validation of risks, capped", data, result, f"runs in {gib:g} GiB", outcome)


def growth(parent: str, fewer: int, more: int) -> None:
    per_row = []
    for rows in (fewer, more):
        with Data(parent, rows) as data:
            results = [data.checked(run(local, data.folder, 0)) for _ in range(2)]
            result = min(results, key=lambda each: each["seconds"])
            per_row.append(result["seconds"] / data.rows)
            ratio = per_row[-1] / per_row[0]
            judged = ("time per row within 1.5×", f"{ratio:.2f}×, {verdict(ratio <= 1.5)}")
            show("Parquet folder", data, result, *judged * (len(per_row) > 1))


def against_spark(parent: str, rows: int) -> None:
    with Data(parent, rows) as data:
        ours = data.checked(run(on_spark, data.folder, -1))
        show("Spark, rocwise with interval", data, ours)
        for bins, tolerance in ((0, 1e-9), (1_000, 1e-3)):
            theirs = data.checked(run(on_spark, data.folder, bins), tolerance)
            ratio = theirs["seconds"] / ours["seconds"]
            outcome = f"rocwise is {ratio:.1f}× as fast" + f", {verdict(ratio >= 2)}" * (not bins)
            job = f"Spark, `BinaryClassificationEvaluator(numBins={bins})`"
            show(job, data, theirs, "" if bins else "rocwise 2× as fast", outcome)


def main() -> None:
    def count(text: str) -> int:
        return int(float(text))

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--capped-rows", type=count, default=300_000_000)
    parser.add_argument("--gate-rows", type=count, default=100_000_000)
    parser.add_argument("--user-rows", type=count, default=100_000_000)
    parser.add_argument("--risk-rows", type=count, default=100_000_000)
    parser.add_argument("--cap-gib", type=float, default=2)
    parser.add_argument("--rows", type=count, nargs=2, default=[10_000_000, 100_000_000])
    parser.add_argument("--spark-rows", type=count, default=10_000_000)
    parser.add_argument("--job", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        name, path, number, *more = options.job
        print(json.dumps(JOBS[name](path, int(number), *more)))
        return
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores\n")
    print("| Job | Rows | Seconds | ns per row | Peak MiB | Error of AUC | Target | Result |")
    print("|---|--:|--:|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory() as parent:
        if options.capped_rows:
            under_a_cap(parent, options.capped_rows, options.cap_gib)
        if options.gate_rows:
            gate_under_a_cap(parent, options.gate_rows, options.cap_gib)
        if options.user_rows:
            within_against_duckdb(parent, options.user_rows, options.cap_gib)
        if options.risk_rows:
            risks_under_a_cap(parent, options.risk_rows, options.cap_gib)
        if all(options.rows):
            growth(parent, *options.rows)
        if options.spark_rows:
            against_spark(parent, options.spark_rows)
            within_against_spark(parent, options.spark_rows)


if __name__ == "__main__":
    main()
