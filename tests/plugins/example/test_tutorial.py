"""Follows docs/plugins.md in a fresh environment, which reuses this one's libraries."""

import json
import os
import re
import shlex
import shutil
import site
import subprocess
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mbench.cli import run
from mbench.registry import hooks
from mbench.testing.check_method import CHECKS

ROOT = Path(__file__).resolve().parents[3]
EXAMPLE = ROOT / "plugins/example"
PAGE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
HOOKS = [name for name in vars(hooks) if name.startswith("mbench_")]
NEW_COMMAND = "mbench plugin new my-method"
READER_COMMAND = "mbench compare own.npz -m dlda -p none --format csv"
# One process for all commands, since each would take longer to import than to run.
RUN_SCRIPT = """
import contextlib, io, json, sys
from mbench.cli import run
outputs = {}
for line, arguments in json.loads(sys.argv[1]).items():
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run(arguments) == 0, line + out.getvalue()
    outputs[line] = out.getvalue()
print(json.dumps(outputs))
"""


def find_code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def run_python(directory, *arguments):
    program = directory / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    process = subprocess.run(
        [program, *arguments], cwd=directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """The page's files, and an environment with the example and a new plugin installed."""
    directory = tmp_path_factory.mktemp("tutorial")
    venv.create(directory / "env", symlinks=os.name != "nt")
    site_paths = "".join(f"import site; site.addsitedir({p!r})\n" for p in site.getsitepackages())
    (next(directory.glob("env/**/site-packages")) / "site_paths.pth").write_text(site_paths)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        assert run(NEW_COMMAND.split()[1:]) == 0
    shutil.copytree(EXAMPLE, directory / "example")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    run_python(directory, "-m", "pip", "install", *offline, "./example", "./mbench-my-method")
    for file, marker in ("my_method.py", "top-lda"), ("widest.py", "widest-range"):
        (directory / file).write_text(
            next(code for code in find_code_blocks("python") if marker in code)
        )
    (directory / "README.md").write_text(f"Before\n{find_code_blocks('markdown')[0]}After\n")
    y = np.arange(20) % 2
    X = np.random.default_rng(0).normal(size=(20, 30)) + 3 * y[:, None]
    np.savez(directory / "own.npz", X=X, y=np.array(["low", "high"])[y])
    return directory


@pytest.fixture(scope="module")
def outputs(directory):
    """The standard output of each documented command."""
    lines = [
        line for line in "".join(find_code_blocks("sh")).splitlines() if line.startswith("mbench ")
    ]
    lines.remove(NEW_COMMAND)
    commands = {line: shlex.split(line)[1:] for line in [*lines, READER_COMMAND, "mbench list"]}
    for line, arguments in commands.items():
        if arguments[0] == "compare" and not arguments[1].startswith("-"):
            arguments += ["--protocol", "cv:folds=2,repeats=1"]
        if " -o " in line:
            arguments.append("--no-figures")
    return json.loads(run_python(directory, "-c", RUN_SCRIPT, json.dumps(commands)))


def find_output(outputs, substring):
    return next(text for line, text in outputs.items() if substring in line)


@pytest.mark.parametrize(
    ("command", "method"),
    [
        ("-m sklearn.naive_bayes", "sklearn"),
        ("--plugin my_method.py", "top-lda:k=10"),
        ("srbct -m my-method", "my-method"),
        ("toy-and-srbct -m correlation", "correlation"),
        ("--plugin widest.py", "svm"),
    ],
)
def test_each_plugin_kind_appears_in_ranking(outputs, command, method):
    assert re.search(rf"^ *[12]=? +{method}.* \d+\.\d", find_output(outputs, command), re.MULTILINE)


def test_third_party_datasets_readers_and_commands(outputs):
    assert find_output(outputs, "classes toy") == "normal: 20\ntumour: 20\n"
    header, row = (line.split(",") for line in outputs[READER_COMMAND].splitlines())
    scores = dict(zip(header, row, strict=True))
    assert (scores["dataset"], float(scores["accuracy"])) == ("own", 1)
    listed = re.findall(r"mbench-example: (.*)", outputs["mbench list"])
    assert [names.split(",")[0] for names in listed] == [
        "correlation",
        "centre",
        "toy",
        ".npz",
        "classes",
    ]


def test_check_output_matches_docs(outputs):
    assert find_output(outputs, "plugin check") == find_code_blocks("text")[0]


def test_method_is_added_to_leaderboard(directory, outputs):
    predictions = pd.read_csv(directory / "board/predictions.csv")
    splits = predictions.pivot(index=["repeat", "row"], columns="method", values="fold")
    assert set(splits) == {"svm", "dlda", "my-method"}
    assert (splits.nunique(axis=1, dropna=False) == 1).all()
    readme = (directory / "README.md").read_text()
    assert readme.startswith("Before\n")
    assert readme.endswith("\nAfter\n")
    for method in "svm", "dlda", "my-method", "ridge":
        assert method in outputs["mbench report board mine"]
        assert f"| {method} " in readme


def test_scaffold_and_example_tests_pass(directory):
    arguments = ["-m", "pytest", "-q", "mbench-my-method/tests", "example/tests"]
    assert "4 passed" in run_python(directory, *arguments)


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_has_docs_and_an_example(hook):
    assert re.search(rf"^### `{hook}`\n\n\w", PAGE, re.MULTILINE)
    assert f"def {hook}(" in (EXAMPLE / "mbench_example/__init__.py").read_text()


def test_every_check_has_docs():
    assert [check for check in CHECKS if f"| {check} |" not in PAGE] == []


def test_docs_quote_example_verbatim():
    source = "".join(file.read_text() for file in EXAMPLE.rglob("*.py"))
    for code in find_code_blocks("python"):
        assert code in source or "widest-range" in code
