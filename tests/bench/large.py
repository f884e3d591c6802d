"""Time and peak memory as inputs grow: python tests/bench/large.py [CASE]...

Each case runs gain-ratio+mdl with the default methods under 10-fold cross-validation, in a
process of its own. The time is that of `mbench.compare` and its summary; the peak is the whole
process's, data included.
"""

import sys
import time

from timing import print_header, print_row, select_cases, time_command

CASES = {  # samples, genes, classes, repeats
    "base": (300, 5_000, 2, 1),
    "10x-samples": (3_000, 5_000, 2, 1),
    "10x-genes": (300, 50_000, 2, 1),
    "10x-repeats": (300, 5_000, 2, 10),
    "wide": (1_000, 60_000, 2, 1),
    "tall": (10_000, 20_000, 30, 1),
}


def measure_study(n, p, classes, repeats):
    from synthetic import make_expression_dataset

    import mbench

    for data in (
        make_expression_dataset(40, 100, classes=2),
        make_expression_dataset(n, p, classes),
    ):
        start = time.perf_counter()
        results = mbench.compare(data, preprocess="gain-ratio+mdl", protocol=f"cv:{repeats=}")
        results.render()
    assert not results.failed
    print(time.perf_counter() - start)


if __name__ == "__main__" and sys.argv[1:2] == ["--measure"]:
    measure_study(*map(int, sys.argv[2:]))
elif __name__ == "__main__":
    time_command([sys.executable, __file__, "--measure", 100, 100, 3, 1])
    print_header(
        "Case", "Samples x genes", "Classes", "Repeats", "Seconds", "Peak (GB)", "Bound (GB)"
    )
    for name, (n, p, *rest) in select_cases(CASES).items():
        cost = time_command([sys.executable, __file__, "--measure", n, p, *rest])
        bound = 3 * 8 * n * p / 1e9 + 0.5
        print_row(name, f"{n:,} x {p:,}", *rest, float(cost.output), cost.peak_bytes / 1e9, bound)
