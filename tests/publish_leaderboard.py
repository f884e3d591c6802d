"""Rebuild the published leaderboard: its scores in the package, and its report in docs/.

    python tests/publish_leaderboard.py DIR [-m METHOD]...

Each data set has its own run in DIR. The same command resumes them, and adds any new methods.
With --saved, nothing is run, and the scores come from the runs in or below each DIR.
"""

import argparse
import logging
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import mbench
from mbench.core.records import BASELINES
from mbench.report import get_analysis
from mbench.storage.journal import FILE_NAME
from mbench.storage.published import SUFFIX, PublishedScores, write_published

ROOT = Path(__file__).resolve().parents[1]
SUITE = "expression-v1"
SUITES = [SUITE, "demo"]  # `demo` lets a method author try the command offline.
PREPROCESS = ["none", "gain-ratio+mdl", "rank"]
FILE = ROOT / "plugins/mbench_cancer/leaderboard" / f"{SUITE}{SUFFIX}"


def list_builtin_methods():
    entries = mbench.Registry().entries["classifiers"]
    return [name for name in entries if entries[name][0].package == "microarray-bench"]


def expand_suites(names):
    for name in names:
        value = mbench.Registry().get("datasets", name).value
        yield from expand_suites(value) if isinstance(value, list | tuple) else [name]


def run_datasets(names, directory, methods, preprocess=PREPROCESS, **options):
    for index, name in enumerate(names, 1):
        print(f"{index}/{len(names)} {name}", file=sys.stderr)
        yield mbench.compare(
            name,
            methods=methods,
            preprocess=preprocess,
            output=directory / name,
            resume=True,
            figures=(),
            **options,
        )


def collect_scores(runs):
    """Combine the scores of runs with the same design. Later scores replace earlier ones."""
    published = None
    for results in runs:
        analysis, study = get_analysis(results), results.study
        published = published or PublishedScores(study.protocol, study.seed, {}, {}, {})
        if results.unavailable or any(each.is_unfinished for each in analysis.scores.values()):
            sys.exit(f"The run on {', '.join(map(str, study.data))} is incomplete.")
        if (study.protocol, study.seed) != (published.protocol, published.seed):
            sys.exit("The runs differ in their protocol or seed.")
        for name, summary in analysis.datasets.items():
            previous = published.datasets.setdefault(name, summary)
            if (previous.digest, previous.splits) != (summary.digest, summary.splits):
                sys.exit(f"The runs differ in the data or the splits of {name}.")
        published.versions.update(results.versions)
        for key, scores in analysis.scores.items():
            if not key.leaky and key.method not in BASELINES:
                published.scores[key] = replace(scores, confusion=None)
                if scores.failure:
                    print(f"{key} failed: {scores.failure}", file=sys.stderr)
    return published or sys.exit("There is no run to publish.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("-m", "--method", action="append", help="default: every built-in method")
    parser.add_argument("--data", action="append", help=f"default: {' and '.join(SUITES)}")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--saved", action="store_true", help="run nothing")
    parser.add_argument("--file", type=Path, default=FILE, help="write only the scores, here")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    if args.saved:
        journals = (file for path in args.directories for file in sorted(path.rglob(FILE_NAME)))
        runs = (mbench.open_results(file.parent) for file in journals)
    else:
        names = list(dict.fromkeys(expand_suites(args.data or SUITES)))
        methods = args.method or list_builtin_methods()
        runs = run_datasets(names, args.directories[0], methods, jobs=args.jobs)
    published = collect_scores(runs)
    if args.file == FILE and (missing := set(expand_suites([SUITE])) - set(published.datasets)):
        sys.exit(f"Nothing is published, since there is no run on {', '.join(sorted(missing))}.")
    args.file.parent.mkdir(exist_ok=True)
    write_published(published, args.file)
    if args.file == FILE:
        shutil.rmtree(ROOT / "docs/leaderboard", ignore_errors=True)
        print(mbench.leaderboard(output=ROOT / "docs/leaderboard"))


if __name__ == "__main__":
    main()
