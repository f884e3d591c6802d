"""Weka as a black box. It needs a JDK and Debian's `weka` (3.6.14) and `libsvm3-java`.

WekaRun.java reads one job per line, `FILE.arff PROTOCOL STEPS fold|leaky METHOD,METHOD`, and prints
each row's fold and each method's predictions as a line of JSON.
"""

import json
import subprocess
from pathlib import Path

import numpy as np

JARS = "/usr/share/java/weka.jar:/usr/share/java/libsvm3.jar"


def build_command():
    return ["java", "-cp", JARS, str(Path(__file__).with_name("WekaRun.java"))]


def run_weka(file, steps, methods):
    """Return Weka's 10 folds and its predictions, with the steps fitted in each fold."""
    job = f"{file} weka-cv {steps} fold {','.join(methods)}"
    answer = subprocess.run(build_command(), input=job.encode(), stdout=subprocess.PIPE, check=True)
    return {"preprocess": steps, **json.loads(answer.stdout)}


def write_arff(data, path):
    """Write a `Dataset`, with codes for its categories and classes."""
    lines = ["@relation data"]
    for j, levels in enumerate([*data.to_matrix().levels, len(data.classes)]):
        kind = "{" + ",".join(map(str, range(levels))) + "}" if levels else "numeric"
        lines.append(f"@attribute a{j} {kind}")
    lines.append("@data")
    for row in np.c_[data.X, data.y].tolist():
        lines.append(",".join(repr(x + 0.0).removesuffix(".0") if x == x else "?" for x in row))
    path.write_text("\n".join(lines))
