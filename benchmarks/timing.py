"""What the speed benchmarks share: the clock, the tables and the exit status."""

import sys
import time


def best_time(work):
    """Return the shortest time of several calls, and the answer. Slow calls are fewer."""
    times = []
    while len(times) < 2 or sum(times) < 0.5 or (len(times) < 7 and sum(times) < 3):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


class Report:
    """Markdown tables, and the rows of them that failed."""

    def __init__(self):
        self.failures = []

    def table(self, *headings):
        print("\n|", " | ".join(headings), "|\n|" + "---|" * len(headings))

    def row(self, *cells):
        print("|", " | ".join(cells), "|", flush=True)

    def ratio(self, *cells, of, least=None, most=None):
        """Print a row that ends with a ratio and its target, if it has one."""
        target = f"at least {least}" if least else f"at most {most}" if most else ""
        if (least and of < least) or (most and of > most):
            self.failures.append(f"{', '.join(cells)}: {of:.2f}, not {target}")
            target += ", **missed**"
        self.row(*cells, f"{of:.1f}" if of < 20 else f"{of:.0f}", target)

    def finish(self):
        if self.failures:
            sys.exit("\n".join(["\nFailed:", *self.failures]))
