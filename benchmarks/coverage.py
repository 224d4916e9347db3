"""How often each interval holds the truth, and how wide it is, through the public interface.

python benchmarks/coverage.py [PART ...] [--each] [--every 4]

Prints a Markdown table, and exits 1 if a default misses the standard in simulations/standard.py.
"""

import argparse
import math
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from simulations.standard import all_parts, measure

HEADER = """\
| Interval | Designs | Worst | Mean | Mean, large | Width ratio, large | Worst design |
|---|--:|--:|--:|--:|--:|---|"""


def mean(values):
    values = [value for value in values if not math.isnan(value)]
    return np.mean(values) if values else math.nan


def report(name, by_design, is_large):
    """Print the row of one interval, and return whether it misses its standard."""
    worst = min(by_design, key=lambda design: by_design[design].share)
    large = [found for design, found in by_design.items() if is_large(*design)]
    share, ratio = mean(each.share for each in large), mean(each.width_ratio for each in large)
    standard, least = by_design[worst].standard, by_design[worst].share
    missed = least < standard.least or share > standard.most or ratio > standard.width
    cells = [
        name + " **missed**" * bool(missed),
        len(by_design),
        f"{least:.1%}",
        f"{mean(each.share for each in by_design.values()):.1%}",
        "" if math.isnan(share) else f"{share:.1%}",
        "" if math.isnan(ratio) else f"{ratio:.2f}",
        ", ".join(map(str, worst)),
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return bool(missed)


def main():
    parts = all_parts()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--each", action="store_true", help="also print every design")
    parser.add_argument("--every", type=int, default=1, help="run only every n-th design")
    parser.add_argument("--most", type=int, help="the most studies of one design")
    parser.add_argument("--workers", type=int)
    arguments, missed = parser.parse_args(), False
    print(HEADER)
    with ProcessPoolExecutor(arguments.workers) as pool:
        for part in arguments.parts:
            designs, results = parts[part].designs[:: arguments.every], defaultdict(dict)
            measured = pool.map(partial(measure, part, most=arguments.most), designs)
            for design, found in zip(designs, measured, strict=True):
                for name, each in found.items():
                    results[name][design] = each
                    if arguments.each:
                        figures = f"{each.share:.1%} of {each.samples}, {each.width_ratio:.2f}"
                        print(f"{name} {design}: {figures}", file=sys.stderr)
            for name, by_design in results.items():
                missed |= report(name, by_design, parts[part].is_large)
    sys.exit(missed)


if __name__ == "__main__":
    main()
