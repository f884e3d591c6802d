"""A plugin file whose method and step fail on request."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import threadpoolctl
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

import mbench
from mbench.core.errors import UnavailableError


def inject_fault(fault):
    match fault:
        case "raise":
            raise RuntimeError("asked to [bold]fail")
        case "hang":
            time.sleep(600)
        case "exit":
            sys.exit(3)
        case "die":
            os._exit(7)
        case "segfault":
            ctypes.string_at(0)
        case "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        case "spawn":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            with Path(os.environ["DEBUG_LOG"]).open("a") as file:
                print(json.dumps({"pid": child.pid, "child": True}), file=file)
            child.wait()
        case "print":
            print("console output")
        case "write":
            Path("stray.txt").write_text(Path("input.txt").read_text())
        case "warn":
            warnings.warn("did not converge", stacklevel=1)


class Debug(ClassifierMixin, BaseEstimator):
    """Nearest mean, with noise from its seed. It fails in the fold that tests row 0.

    Each fit adds a line to the file $DEBUG_LOG. From line $DEBUG_BLOCK on, fits wait for as long
    as the file $DEBUG_LOG.block exists.
    """

    def __init__(self, fault=None, random_state=None):
        self.fault = fault
        self.random_state = random_state

    def fit(self, X, y):
        if log := os.environ.get("DEBUG_LOG"):
            threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
            with Path(log).open("a") as file:
                print(json.dumps({"pid": os.getpid(), "threads": threads}), file=file)
            block_after = int(os.environ.get("DEBUG_BLOCK", 0))
            if block_after and len(Path(log).read_text().splitlines()) >= block_after:
                while Path(f"{log}.block").exists():
                    time.sleep(0.02)
        self.fault_ = None if 0 in X[:, -1] else self.fault
        inject_fault(self.fault_)
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == code, :-1].mean(axis=0) for code in self.classes_])
        self.means_ += np.random.default_rng(self.random_state).normal(size=self.means_.shape) / 3
        return self

    def decision_function(self, X):
        scores = -((X[:, None, :-1] - self.means_) ** 2).sum(axis=2)
        return scores * np.nan if self.fault_ == "nan" else scores

    def predict(self, X):
        predicted = self.decision_function(X).argmax(axis=1)
        return {"short": predicted[1:], "label": predicted + 0.5, "none": None}.get(
            self.fault_, predicted
        )


class Step(TransformerMixin, BaseEstimator):
    def __init__(self, fault=None):
        self.fault = fault

    def fit(self, X, y):
        inject_fault(None if 0 in X[:, -1] else self.fault)
        return self

    def transform(self, X):
        return X[1:] if self.fault == "short" else X


def make_tiny_dataset(seed=0):
    """The last gene is the row's number."""
    y = np.arange(24) % 2
    X = np.random.default_rng(seed + int(os.environ.get("DEBUG_DATA", 0))).normal(size=(24, 6))
    X[:, 0] += 2 * y
    X[:, -1] = np.arange(24)
    return mbench.Dataset("tiny", X, y, ["a", "b"], list("uvwxyz"), [f"s{i}" for i in range(24)])


def download_tiny_dataset():
    if os.environ.get("DEBUG_OFFLINE"):
        raise UnavailableError("The server answered 429.")
    return make_tiny_dataset(2)


@mbench.hookimpl
def mbench_classifiers():
    return {"debug": Debug}


@mbench.hookimpl
def mbench_preprocessors():
    return {"debug-step": Step}


@mbench.hookimpl
def mbench_datasets():
    return {
        "tiny": make_tiny_dataset,
        "tiny-download": download_tiny_dataset,
        "tiny2": lambda: make_tiny_dataset(1),
    }
