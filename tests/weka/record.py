"""Record Weka's answers in answers.json.gz, so that the tests need no Java.

    python tests/weka/record.py

It has oracle.py's requirements, and takes minutes. Weka's cuts and gain ratios are recorded by
tests/plugins/genes/weka/record.py.
"""

import gzip
import json
import tempfile
from pathlib import Path

import numpy as np
from oracle import run_weka, write_arff

import mbench

DIRECTORY = Path(__file__).parent
DEMO = ("srbct", "leukemia-38", "medulloblastoma")
EXAMPLES = Path("/usr/share/doc/weka/examples")
EXCLUDED_EXAMPLES = ("cpu", "Reuters")  # a numeric target, and documents
TREES = ["c45", "adaboost"]
SEEDS = {"bagging": 20, "random-forest": 100}


def make_dataset(seed, rows, numeric, nominal, classes, missing):
    """Generate weak and strong columns, with ties, near ties and 1 to 40 levels."""
    rng = np.random.default_rng(seed)
    y, columns = rng.integers(classes, size=rows), numeric + nominal
    signal = rng.normal(size=(classes, columns)) * rng.uniform(0, 1, columns) ** 2
    X = (rng.normal(size=(rows, columns)) + signal[y]).round(2)
    X[:, ::3] = X[:, ::3].round()
    X[:, 1::7] = (1 + X[:, 1::7] * 3e-4).round(7)
    levels = np.r_[np.zeros(numeric, int), np.resize([2, 3, 5, 1, 2, 4, 40], nominal)]
    X[:, numeric:] = (X[:, numeric:] * np.sqrt(levels[numeric:])).round() % levels[numeric:]
    X[rng.random(X.shape) < missing * rng.random((classes, columns))[y]] = np.nan
    categories = {j: range(count) for j, count in enumerate(levels) if count}
    return mbench.Dataset("data", X, y, range(classes), range(columns), range(rows), categories)


def record_demo(name, file):
    data = mbench.load(name)
    write_arff(data, file)
    seeded = {method: [f"{method}@{i + 1}" for i in range(n)] for method, n in SEEDS.items()}
    methods = [*TREES, "libsvm", *(run for runs in seeded.values() for run in runs)]
    for steps in "none", "gain-ratio+mdl":
        answer = run_weka(file, steps, methods)
        correct_counts = {
            method: [int((answer["predicted"].pop(run) == data.y).sum()) for run in runs]
            for method, runs in seeded.items()
        }
        yield {"dataset": name, **answer, "right_by_seed": correct_counts}


def record_generated(file):
    cases = {
        "nominal": make_dataset(0, 200, 0, 14, 3, 0),
        "nominal, missing values": make_dataset(1, 120, 0, 21, 2, 0.4),
        "mixed, missing values": make_dataset(2, 150, 12, 8, 4, 0.3),
        "twenty classes": make_dataset(3, 400, 20, 7, 20, 0.05),
        "wide, missing values": make_dataset(4, 60, 200, 0, 2, 0.2),
        "wide, mixed, five classes": make_dataset(5, 90, 130, 20, 5, 0.1),
        "tall": make_dataset(6, 1200, 4, 2, 2, 0.05),
    }
    # NumPy does not promise the same random numbers in every version, so the data is kept too.
    for name, data in cases.items():
        write_arff(data, file)
        inputs = {"X": data.X, "levels": data.to_matrix().levels, "classes": len(data.classes)}
        yield {"dataset": name, **run_weka(file, "none", TREES), **inputs, "y": data.y}


def main():
    files = [f for f in sorted(EXAMPLES.glob("*.arff")) if not f.name.startswith(EXCLUDED_EXAMPLES)]
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "data.arff")
        answers = {
            "generated": list(record_generated(file)),
            "examples": [{"dataset": str(f), **run_weka(f, "none", TREES)} for f in files],
            "demo": [answer for name in DEMO for answer in record_demo(name, file)],
        }
    text = json.dumps(answers, separators=(",", ":"), default=np.ndarray.tolist)
    (DIRECTORY / "answers.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
