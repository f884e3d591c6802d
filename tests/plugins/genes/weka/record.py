"""Record Weka's cuts and scores in answers.json.gz. Needs a JDK and Weka 3.6.14:

python tests/plugins/genes/weka/record.py /usr/share/java/weka.jar
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mbench

DIRECTORY = Path(__file__).parent
DEMO_DATASETS = ("srbct", "leukemia-38", "medulloblastoma")


def generate_case(seed, rows, classes, missing, columns=60):
    """Generate columns of varying signal. Every third has many ties; the last ten are nominal."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    signal = rng.normal(size=(classes, columns)) * rng.uniform(0, 3, columns)
    X = (rng.normal(size=(rows, columns)) + signal[y]).round(3)
    X[:, ::3] = X[:, ::3].round()
    levels = np.r_[np.zeros(columns - 10, int), np.arange(2, 12)]
    X[:, -10:] = X[:, -10:].round() % levels[-10:]
    X[rng.random(X.shape) < missing * rng.random((classes, columns))[y]] = np.nan
    return mbench.Matrix.from_array(X, levels, n_classes=classes), y


def run_weka(jar, cases):
    """Return [gain ratio, information gain, cuts] per column of each (matrix, labels) case."""
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{i}.arff") for i in range(len(cases))]
        for file, case in zip(files, cases, strict=True):
            file.write_text(format_arff(*case))
        command = ["java", "-cp", jar, DIRECTORY / "GeneScores.java", *files]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in output.splitlines()]


def format_arff(matrix, y):
    kinds = [
        "{" + ",".join(f"{code}.0" for code in range(levels)) + "}" if levels else "numeric"
        for levels in [*matrix.levels, matrix.n_classes]
    ]
    header = [f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)]
    table = np.c_[matrix.dense(), y].tolist()
    rows = [",".join(map(repr, row)).replace("nan", "?") for row in table]
    return "\n".join(["@relation r", *header, "@data", *rows, ""])


def main(jar):
    synthetic = {
        "two classes": generate_case(0, 60, 2, 0),
        "two classes, missing values": generate_case(1, 60, 2, 0.6),
        "four classes, missing values": generate_case(2, 100, 4, 0.4),
        "twenty classes, missing values": generate_case(3, 250, 20, 0.1),
    }
    cases = synthetic | {
        name: ((data := mbench.load(name)).to_matrix(), data.y) for name in DEMO_DATASETS
    }
    answers = {}
    for name, columns in zip(cases, run_weka(jar, list(cases.values())), strict=True):
        answers[name] = {"columns": [[round(r, 11), round(g, 11), c] for r, g, c in columns]}
    # NumPy does not promise the same random numbers in every version, so the data is kept too.
    for name, (matrix, y) in synthetic.items():
        answers[name] |= {"X": matrix.values, "levels": matrix.levels, "y": y}
    text = json.dumps(answers, separators=(",", ":"), default=np.ndarray.tolist)
    (DIRECTORY / "answers.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
