"""`mbench list`, and the errors that the CLI prints for invalid names and plugins."""

import importlib.metadata
import subprocess
import sys

import pytest

from mbench import InputError
from mbench.cli import listing, run
from mbench.evaluation.protocols import PROTOCOLS
from mbench.registry import discovery

HOOK_TEMPLATE = "import mbench\n@mbench.hookimpl\ndef mbench_{}():\n    return {!r}\n"
COMPARE_ARGUMENTS = ["compare", "srbct", "-p", "none", "--protocol", "holdout"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module package in a directory on `sys.path`."""

    def install_package(package, source):
        module, metadata = package.replace("-", "_"), f"Name: {package}\nVersion: 1.0\n"
        (info := tmp_path / f"{module}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\n{metadata}")
        (info / "entry_points.txt").write_text(f"[mbench]\nsame-name = {module}\n")
        (tmp_path / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        sys.modules.pop(module, None)
        discovery._list_entry_points.cache_clear()

    yield install_package
    discovery._list_entry_points.cache_clear()


@pytest.fixture
def cli(capsys):
    def run_command(*arguments, status=0):
        assert run(list(arguments)) == status
        out, err = capsys.readouterr()
        return " ".join((err if status else out).split())

    return run_command


def test_list_imports_no_method():
    modules = "{'numpy', 'sklearn', 'numba', 'pandas', 'mbench_svm.classifiers'}"
    code = f"import sys, mbench.cli; mbench.cli.run(['list']); print({modules} & set(sys.modules))"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "microarray-bench: majority, knn" in out
    assert out.endswith("set()\n")


def test_list_shows_the_metadata_of_datasets(cli):
    row = "colorectal-gse24549 outcome array log 83 10,015 2 Artistic-2.0 GSE24549"
    assert row in cli("list")
    assert row in cli("list", "colorectal-recurrence")
    assert "Shape: 62 samples x 2,000 genes Classes: Tumor 40, Normal 22" in cli("list", "colon")


def test_list_describes_protocols(cli):
    assert ", ".join(PROTOCOLS) in cli("list")
    assert tuple(PROTOCOLS) == listing.PROTOCOL_NAMES
    assert "folds=10, repeats=5" in cli("list", "cv")
    assert "Did you mean 'holdout'?" in cli("list", "hold-out", status=2)


def test_list_describes_one_name(cli):
    out = cli("list", "svm-rfe")
    assert "a preprocessing step from microarray-bench" in out
    provider = discovery.Registry().get("preprocessors", "svm-rfe").load()
    assert " ".join(provider.__doc__.split()) in out
    assert "k=50, step=0.5, C=1.0" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("list rigde", "Did you mean 'ridge'?"),
        ("compare -m elasticnet", "Did you mean 'elastic-net'?"),
        ("compare -m svm -p rank+ftest", "Did you mean 'f-test'?"),
        ("compare srbtc -m svm", "Did you mean 'srbct'?"),
        ("compare -m knn:n_neighbours=3", "Did you mean 'n_neighbors'?"),
        ("compare -m sklearn.svm.SVC:kernal=rbf", "Did you mean 'kernel'?"),
        ("compare -m svm:C=1/-1", "C must be"),
        ("compare -m sklearn.svm.SVC:C=-1", "'C' parameter"),
        ("compare -m sklearn.linear_model.Lasso", "is a regressor"),
        ("compare -m sklearn.preprocessing.StandardScaler", "with fit and predict"),
        ("compare -m svm -p sklearn.svm.SVC", "with fit and transform"),
        ("compare -m pathlib.Path", "must name a scikit-learn estimator class"),
    ],
)
def test_invalid_name_fails_before_execution(arguments, message, cli, monkeypatch):
    monkeypatch.setattr("mbench.api.studies.execute_plan", None)
    assert message in cli(*arguments.split(), status=2)


def test_study_file_cannot_call_function(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text('methods = ["os.mkdir:path=made"]')
    assert "must name a scikit-learn" in cli("compare", "--study", "study.toml", status=2)
    assert not (tmp_path / "made").exists()


def test_duplicate_name_fails_only_on_use(install, cli):
    for package in "one-plugin", "other-plugin":
        install(package, HOOK_TEMPLATE.format("classifiers", {"duplicate": "sklearn.svm:SVC"}))
    assert cli("list").count("duplicate") == 2
    assert "one-plugin and other-plugin" in cli(*COMPARE_ARGUMENTS, "-m", "duplicate", status=2)
    assert "dlda" in cli(*COMPARE_ARGUMENTS, "-m", "dlda")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('needs a GPU')", "needs a GPU"),
        (HOOK_TEMPLATE.format("classifier", {}), "mbench_classifier"),
        (HOOK_TEMPLATE.format("classifiers", ["a"]), "must return a dict"),
    ],
)
def test_plugin_load_error_is_listed_and_isolated(source, reason, install, cli):
    install("a-broken-plugin", source)
    listed = cli("list").partition("failed to load")[2]
    assert "a-broken-plugin" in listed
    assert reason in listed
    assert reason in cli(*COMPARE_ARGUMENTS, "-m", "its-method", status=2)
    assert "dlda" in cli(*COMPARE_ARGUMENTS, "-m", "dlda")


def test_invalid_import_path_fails_only_on_use(install, cli):
    source = HOOK_TEMPLATE.format("classifiers", {"lost": "gone:Lost"})
    install("lazy-plugin", source + HOOK_TEMPLATE.format("commands", {"absent": "gone:main"}))
    assert "lazy-plugin: lost" in cli("list")
    assert "'lost' of lazy-plugin failed to import" in cli(
        *COMPARE_ARGUMENTS, "-m", "lost", status=2
    )
    assert "No module named 'gone'" in cli("absent", status=2)


@pytest.mark.parametrize("source", [None, "def invalid(:", "x = 1"])
def test_invalid_plugin_file_is_the_error_source(source, tmp_path):
    file = tmp_path / "invalid_plugin.py"
    if source:
        file.write_text(source)
    with pytest.raises(InputError) as caught:
        discovery.Registry([file])
    assert (caught.value.source, caught.value.parameter) == (str(file), "plugin")


def test_version_and_missing_command(cli):
    assert cli("--version") == f"mbench {importlib.metadata.version('microarray-bench')}"
    assert "Usage: mbench" in cli(status=2)
