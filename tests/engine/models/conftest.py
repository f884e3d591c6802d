import pytest

import mbench
from mbench import cli
from saved_models import make_frame


@pytest.fixture(scope="session")
def fit():
    """`mbench.fit`, with a fast method and protocol."""

    def fit_model(data=None, **options):
        data = make_frame(40, 40) if data is None else data
        return mbench.fit(data, **{"method": "dlda", "protocol": "holdout", "jobs": 1} | options)

    return fit_model


@pytest.fixture(scope="session")
def fit_directly():
    """`Model.fit`, which starts no worker for a third-party estimator."""
    frame = make_frame(40, 40)
    return lambda *specs: mbench.Model(*specs).fit(frame.drop(columns="class"), frame["class"])


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a directory with train.csv and new.csv. Return its output and errors."""
    monkeypatch.chdir(tmp_path)
    make_frame(40, 40).to_csv("train.csv")
    make_frame(20, 40, seed=1).to_csv("new.csv")

    def run_command(command, status=0):
        actual, captured = cli.run(command.split()), capsys.readouterr()
        assert actual == status, captured.err
        return captured.out, captured.err

    return run_command
