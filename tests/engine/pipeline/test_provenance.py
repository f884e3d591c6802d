"""A method's fingerprint follows its author's code."""

import sys

import pytest

from mbench.pipeline.provenance import compute_fingerprint
from mbench.registry.plugin_files import import_file

SCRIPT = """
import functools
import numpy as np
from mbench import trusted
WIDTH, calls = 5, []

@functools.cache
def start(): return 0

def pick(X): return [row[start():WIDTH] for row in X]

@trusted
class Mine:
    @staticmethod
    def scale(X, by=2): return by * np.sqrt(X)

    def fit(self, X, y):
        calls.append(y)
        return super().fit(self.scale(pick(X)), y)
"""


def compute_script_fingerprint(text):
    exec(text, names := {"__name__": "__main__"})
    return compute_fingerprint([names["Mine"]])


@pytest.mark.parametrize(
    ("old", "new"),
    [("= 5", "= 6"), ("return 0", "return 1"), (":WIDTH", ":-WIDTH"), ("by=2", "by=3")],
)
def test_in_a_script_helpers_and_constants_count(old, new):
    assert compute_script_fingerprint(SCRIPT.replace(old, new)) != compute_script_fingerprint(
        SCRIPT
    )


def test_the_rest_of_a_script_does_not():
    assert compute_script_fingerprint(
        f"\n\nother = 1\n{SCRIPT}\ncalls.append(1)"
    ) == compute_script_fingerprint(SCRIPT)


def test_a_plugin_files_neighbour_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_method.py").write_text("import neighbour\nclass Mine: ...")
    fingerprints = []
    for k in (3, 3, 15):
        (tmp_path / "neighbour.py").write_text(f"K = {k}")
        fingerprints.append(compute_fingerprint([import_file(tmp_path / "own_method.py").Mine]))
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
