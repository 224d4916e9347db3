"""How often each interval holds the truth, and how wide it is, through the public interface.

python benchmarks/coverage.py [PART | MODULE.py ...] [--each] [--design TEXT] [--most 400]

Prints a Markdown table, and exits 1 if a default misses the standard in simulations/standard.py.
"""

import argparse
import math
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial

import numpy as np
from simulations.standard import all_parts, measure

HEADER = """\
| Interval | Designs | Worst | Mean | Mean, large | Width ratio, large | Widest | Worst design |
|---|--:|--:|--:|--:|--:|--:|---|"""


def mean(values):
    values = [value for value in values if not math.isnan(value)]
    return np.mean(values) if values else math.nan


def report(name, by_design, part):
    """Print the row of one interval, and return whether it misses its standard."""
    worst = min(by_design, key=lambda design: by_design[design].share)
    every = list(by_design.values())
    large = [found for design, found in by_design.items() if part.is_large(*design)]
    share, ratio = mean(each.share for each in large), mean(each.width_ratio for each in large)
    widest = np.fmax.reduce([math.nan, *(each.width_ratio for each in large)])
    standard, overall_ratio = by_design[worst].standard, mean(each.width_ratio for each in every)
    missed = {
        "coverage": not all(each.holds for each in every),
        "mean coverage": share > standard.most,
        "mean width": ratio > standard.width or overall_ratio > standard.mean_width,
        "width": part.independent and any(x.width_ratio > x.standard.widest for x in large),
    }
    misses = ", ".join(filter(missed.get, missed))
    cells = [
        f"{name} **missed: {misses}**" if misses else name,
        len(by_design),
        f"{by_design[worst].share:.1%}",
        f"{mean(each.share for each in every):.1%}",
        "" if math.isnan(share) else f"{share:.1%}",
        *("" if math.isnan(each) else f"{each:.2f}" for each in (ratio, widest)),
        ", ".join(map(str, worst)),
    ]
    if math.isfinite(standard.mean_width):
        cells[0] += f" (mean width ratio of all designs {overall_ratio:.2f})"
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return bool(misses)


def main():
    parts = all_parts()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--each", action="store_true", help="also print every design")
    parser.add_argument("--every", type=int, default=1, help="run only every n-th design")
    parser.add_argument("--design", default="", help="run only designs that hold this text")
    parser.add_argument("--fresh", action="store_true", help="only designs not used to choose")
    parser.add_argument("--most", type=int, help="the most studies of one design")
    parser.add_argument("--workers", type=int, help="1 runs in this process")
    arguments, missed = parser.parse_args(), False
    names = [
        name
        for each in arguments.parts
        for name in (all_parts(each.removesuffix(".py")) if each.endswith(".py") else [each])
    ]
    print(HEADER)
    with (
        nullcontext() if arguments.workers == 1 else ProcessPoolExecutor(arguments.workers) as pool
    ):
        for name in names:
            part, results = parts[name], defaultdict(dict)
            designs = part.fresh if arguments.fresh else part.designs
            designs = [each for each in designs if arguments.design in str(each)][
                :: arguments.every
            ]
            work = partial(measure, name, most=arguments.most)
            for design, found in zip(
                designs, (pool.map if pool else map)(work, designs), strict=True
            ):
                for interval, each in found.items():
                    results[interval][design] = each
                    if arguments.each:
                        figures = f"{each.share:.1%} of {each.samples}, {each.width_ratio:.2f}"
                        print(f"{interval} {design}: {figures}", file=sys.stderr)
            for interval, by_design in results.items():
                missed |= report(interval, by_design, part)
    sys.exit(missed)


if __name__ == "__main__":
    main()
