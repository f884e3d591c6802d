"""docs/methods.md lists every method and step, and its examples run."""

import re
import shlex
from pathlib import Path

import pytest

import mbench
from mbench.cli import run
from mbench.config.spec import get_parameters
from mbench.registry.discovery import Registry

PAGE = (Path(__file__).resolve().parents[2] / "docs/methods.md").read_text(encoding="utf-8")
ENTRIES = {
    name: claims[0]
    for kind in ("classifiers", "preprocessors")
    for name, claims in Registry().entries[kind].items()
    if claims[0].package == "microarray-bench" and not claims[0].value.startswith("mbench_trees")
}


@pytest.mark.parametrize("name", ENTRIES)
def test_table_row_lists_parameters_and_defaults(name):
    row = re.search(rf"^\| `{name}` \|.*", PAGE, re.MULTILINE)[0]
    defaults = [f"{key}={p.default}" for key, p in get_parameters(ENTRIES[name].load()).items()]
    assert re.findall(r"`(\w+=[^`]+)`", row) == defaults


def test_examples_run(capsys):
    command, code = (re.search(f"```{x}\n(.*?)```", PAGE, re.DOTALL)[1] for x in ("sh", "python"))
    exec(code, {})
    assert float(capsys.readouterr().out) > 0.9
    assert run([*shlex.split(command)[1:], "--protocol", "holdout"]) == 0


def test_defaults_fit_raw_intensities_without_warnings():
    methods = [name for name, entry in ENTRIES.items() if entry.kind == "classifiers"]
    steps = [name for name in ENTRIES if name not in [*methods, "genes"]]
    results = mbench.compare(
        "leukemia-38", methods=methods, preprocess=["none", *steps], protocol="holdout"
    )
    assert len(results.fits) == len(methods) * (len(steps) + 1)
    assert [(fit.key, fit.error, fit.notes) for fit in results.fits if fit.error or fit.notes] == []
