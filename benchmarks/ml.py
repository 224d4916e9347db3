"""Many labels, many groups and many batches, beside other tools; and the Accumulator's memory.

python benchmarks/ml.py [JOB ...] [--large]

Each tool runs in its own process on the same synthetic input, and its best time counts. `--large`
adds 10^7 groups. Exits 1 if two tools disagree.
"""

import argparse
import json
import subprocess
import sys
import time
import tracemalloc

import numpy as np

SECONDS = 1.5


def scored(shape, prevalence, dtype):
    rng = np.random.default_rng(0)
    truth = (rng.random(shape) < prevalence).astype(np.int64)
    return truth, (1 / (1 + np.exp(-rng.normal(size=shape) - truth))).astype(dtype)


def labels(tool, dtype):
    truth, scores = scored((100_000, 100), np.geomspace(0.01, 0.5, 100), dtype)
    if tool.startswith("scors"):
        import scors

        def in_a_loop():
            outcomes, columns = truth.astype(np.uint8).T, scores.T
            if tool == "scors, transposed":
                outcomes, columns = outcomes.copy(), columns.copy()
            return np.mean(list(map(scors.roc_auc, outcomes, columns)))

        return in_a_loop
    import rocwise as rw

    return lambda: read(tool, rw.multilabel(truth, scores).auc)


def groups(tool, dtype, n_groups=10**5, n_rows=10**6):
    truth, score = scored(n_rows, 0.3, dtype)
    user = np.random.default_rng(1).integers(0, n_groups, n_rows)
    if tool.startswith("Polars"):
        import polars as pl

        rows, y = pl.DataFrame({"y": truth, "x": score, "user": user}), pl.col("y")
        rank, m = pl.col("x").rank(), y.sum()
        if tool == "Polars, window":
            rows, rank = rows.lazy().with_columns(rank=rank.over("user")), pl.col("rank")
        auc = ((rank * y).sum() - m * (m + 1) / 2) / (m * (pl.len() - m))
        query = rows.lazy().group_by("user").agg(auc=auc)
        return lambda: query.collect()["auc"].drop_nans().mean()
    import rocwise as rw

    return lambda: read(tool, rw.grouped_auc(truth, score, within=user).auc)


def batches(tool, dtype):
    pairs = list(zip(*scored((1_000, 1_000), 0.3, dtype), strict=True))
    if tool == "scors":
        import scors

        def in_a_list():
            kept = [(truth.astype(np.uint8), score.copy()) for truth, score in pairs]
            return scors.roc_auc(*map(np.concatenate, zip(*kept, strict=True)))

        return in_a_list
    import rocwise as rw

    def accumulated():
        accumulator = rw.Accumulator()
        for truth, score in pairs:
            accumulator.update(truth, score)
        curve = accumulator.result()
        return curve.auc if tool == "rocwise" else curve.interval().value

    return accumulated


def read(tool, estimate):
    assert tool == "rocwise" or estimate.low < estimate.value
    return estimate.value


def many_groups(tool, dtype):
    return groups(tool, dtype, 10**7, 5 * 10**7)


JOBS = {
    "labels": ("100 labels × 10⁵ rows", labels, ["scors", "scors, transposed"]),
    "groups": ("10⁵ groups in 10⁶ rows", groups, ["Polars", "Polars, window"]),
    "batches": ("1,000 batches of 1,000", batches, ["scors"]),
    "many-groups": ("10⁷ groups in 5×10⁷ rows", many_groups, ["Polars, window"]),
}


def timed(job, tool, dtype):
    work, times, start = JOBS[job][1](tool, dtype), [], time.perf_counter()
    while not times or time.perf_counter() - start < SECONDS:
        before = time.perf_counter(), time.process_time()
        value = float(work())
        times.append((time.perf_counter() - before[0], time.process_time() - before[1]))
    return [*np.min(times, axis=0).tolist(), value]


def apart(*arguments):
    command = [sys.executable, __file__, "--one", *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def memory(dtype, n_rows):
    """Return the peak of allocated bytes while batches are added and the interval is read."""
    import rocwise as rw

    truth, score = scored(10_000, 0.3, np.float64)
    # Starts the threads, which reserve 16 MiB once and never touch it.
    rw.roc(truth.repeat(20), score.repeat(20)).interval()
    accumulator = rw.Accumulator()
    tracemalloc.start()
    for step in range(n_rows // 10_000):
        accumulator.update(truth, (score + step * 1e-6).astype(dtype))
    accumulator.result().interval()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["labels", "groups", "batches", "memory"])
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments, differ = parser.parse_args(), False
    if arguments.one:
        print(json.dumps(timed(*arguments.one)))
        return
    print("| Job | rocwise | With interval | Fastest peer | Ratio | Ratio of CPU time |")
    print("|---|--:|--:|---|--:|--:|")
    for job in [*filter(JOBS.get, arguments.jobs), *["many-groups"] * arguments.large]:
        title, _, peers = JOBS[job]
        for dtype in ("float64",) if job == "many-groups" else ("float32", "float64"):
            found = {tool: apart(job, tool, dtype) for tool in ("rocwise", "interval", *peers)}
            peer = min(peers, key=found.get)
            own, full, other = found["rocwise"], found["interval"], found[peer]
            differ |= np.ptp([value for *_, value in found.values()]) > 1e-9
            print(
                f"| {title}, {dtype} | {1e3 * own[0]:,.1f} ms | {1e3 * full[0]:,.1f} ms | {peer}, "
                f"{1e3 * other[0]:,.1f} ms | {other[0] / own[0]:.1f}× | {other[1] / own[1]:.1f}× |",
                flush=True,
            )
    if "memory" in arguments.jobs:
        print("\n| Accumulator | Scores | Peak memory | Ratio |\n|---|--:|--:|--:|")
        for dtype in ("float16", "float32", "float64"):
            for n_rows in (10**6, 10**7, 3 * 10**7):
                size, peak = n_rows * np.dtype(dtype).itemsize, memory(dtype, n_rows)
                cells = f"{size / 2**20:,.1f} MiB | {peak / 2**20:,.1f} MiB | {peak / size:.2f}"
                print(f"| {n_rows:,} {dtype} | {cells} |", flush=True)
    sys.exit(bool(differ))


if __name__ == "__main__":
    main()
