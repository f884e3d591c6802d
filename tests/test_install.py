"""The package as users get it: installed outside the checkout, and run without a network."""

import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NO_NETWORK = """
import sys

def reject_connection(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("this machine is offline")

sys.addaudithook(reject_connection)
"""


def run_command(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}
    environment |= {"MBENCH_DATA": "", "MBENCH_CACHE": str(cwd / "cache")}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_wheel_from_sdist(directory):
    run_command(
        sys.executable, "-m", "build", "--no-isolation", "--outdir", directory, ROOT, cwd=directory
    )
    [wheel] = directory.glob("*.whl")
    return wheel


def create_git_url(directory):
    """A repository of the checkout as it is now, without what git ignores."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    repository = directory / "repository"
    run_command("git", "init", "--bare", repository, cwd=directory)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT]
    git += ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    sources = ["pyproject.toml", "datasets.toml", "README.md", "LICENSE", "mbench", "plugins"]
    run_command(*git, "add", *(ROOT / name for name in sources), cwd=directory)
    run_command(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Snapshot", cwd=directory)
    return f"git+{repository.as_uri()}"


@pytest.fixture(scope="module", params=[build_wheel_from_sdist, create_git_url])
def installed(request, tmp_path_factory):
    """The `scripts` and `purelib` directories of a new environment that has the package."""
    directory = tmp_path_factory.mktemp("install")
    venv.create(home := directory / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    scripts, site = Path(paths["scripts"]), Path(paths["purelib"])
    # It borrows our libraries. Their own .pth files, which lead to the checkout, are not read.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    (site / "offline.py").write_text(NO_NETWORK)
    (site / "borrowed.pth").write_text("\n".join([*libraries, "import offline"]))
    pip = [scripts / "python", "-m", "pip", "--isolated", "install", "--no-index", "--no-deps"]
    flags = ["--no-build-isolation", "--ignore-installed", "--no-compile", "--no-cache-dir"]
    run_command(*pip, *flags, request.param(directory), cwd=directory)
    return scripts, site


def list_files(directory):
    return {
        path.relative_to(directory)
        for path in directory.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def test_every_file_of_every_package_is_installed(installed):
    _, site = installed
    for package in [ROOT / "mbench", *ROOT.glob("plugins/mbench_*")]:
        assert list_files(package) - list_files(site / package.name) == set()
    catalog = site / "mbench_cancer/datasets.toml"
    assert catalog.read_text() == (ROOT / "datasets.toml").read_text()
    assert {"LICENSE", "NOTICE"} <= {path.name for path in site.glob("*.dist-info/licenses/**/*")}


def test_compare_runs_offline(installed, tmp_path):
    scripts, site = installed
    code = "import mbench, mbench_cancer; print(mbench.__file__, mbench_cancer.__file__, sep='\\n')"
    origins = run_command(scripts / "python", "-c", code, cwd=tmp_path).splitlines()
    assert [Path(origin).parents[1] for origin in origins] == [site, site]
    # These need no kernel, which a new installation would first have to compile.
    study = ["-m", "majority", "-m", "svm", "-p", "none", "--protocol", "holdout"]
    run_command(scripts / "mbench", "compare", *study, "-o", "out", "--no-figures", cwd=tmp_path)
    with (tmp_path / "out/scores.csv").open() as file:
        scores = {(row["dataset"], row["method"]): row["accuracy"] for row in csv.DictReader(file)}
    assert {name for name, _ in scores} == {"srbct", "leukemia-38", "medulloblastoma"}
    assert float(scores["srbct", "svm"]) > float(scores["srbct", "majority"]) + 0.5
    assert "medulloblastoma" in (tmp_path / "out/leaderboard.md").read_text()


def test_scaffolded_method_joins_the_leaderboard(installed, tmp_path):
    scripts, _ = installed
    run_command(scripts / "mbench", "plugin", "new", "my-method", cwd=tmp_path)
    [project] = (path.parent for path in tmp_path.glob("*/pyproject.toml"))
    pip = [scripts / "python", "-m", "pip", "--isolated", "install", "--no-index", "--no-deps"]
    run_command(*pip, "--no-build-isolation", "--no-cache-dir", project, cwd=tmp_path)
    output = run_command(scripts / "mbench", "leaderboard", "demo", "-m", "my-method", cwd=tmp_path)
    assert re.search(r"my-method ranked \d+\w\w of \d+ pipelines", " ".join(output.split()))
