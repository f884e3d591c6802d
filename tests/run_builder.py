"""Build a run's results from explicit predictions, without fitting."""

import numpy as np

from mbench.config.study import Study
from mbench.core.records import Fit, Key
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.run_record import DatasetInfo
from mbench.results import Results
from mbench.stats.analysis import Analysis


class RunBuilder:
    def __init__(self):
        self.datasets, self.folds, self.keys, self.fits = {}, {}, [], []
        self.rng = np.random.default_rng(0)

    def add_dataset(self, y, name="d", fold=None, protocol="cv", classes=None, **fields):
        y = np.asarray(y)
        fold = np.atleast_2d(np.arange(len(y)) % 5 if fold is None else fold)
        classes = classes or list("ABCDEFGH"[: y.max() + 1])
        names = [f"s{row}" for row in range(len(y))], [f"g{gene}" for gene in range(10)]
        repeats, folds = len(fold), int(fold.max()) + 1
        spec = f"cv:folds={max(folds, 2)},repeats={repeats}" if protocol == "cv" else protocol
        self.datasets[name] = DatasetInfo(
            name, classes, y, *names, parse_protocol(spec), repeats, folds, **fields
        )
        self.folds[name] = fold
        return y

    def add(self, method, predicted, dataset="d", preprocess="none", leaky=False, **options):
        """Add a pipeline. `predicted` is per sample or repeats x samples; None is a failure."""
        key, folds = Key(dataset, preprocess, leaky, method), self.folds[dataset]
        permutation, scores = options.get("permutation", 0), options.get("scores")
        y = options.get("truth", self.datasets[dataset].y)
        if key not in self.keys:
            self.keys.append(key)
        for repeat, fold in enumerate(folds[:1] if permutation else folds):
            for index in range(fold.max() + 1):
                rows = np.flatnonzero(fold == index)
                fields = options["get_fields"](index) if "get_fields" in options else {}
                if predicted is None:
                    fields["error"] = "boom"
                else:
                    fields["predicted"] = np.broadcast_to(predicted, folds.shape)[repeat, rows]
                    fields["scores"] = None if scores is None else scores[repeat, rows]
                self.fits.append(Fit(key, repeat, index, permutation, rows, y[rows], **fields))
        return key

    def add_noisy(self, method, signal, dataset="d", **options):
        """Add a method whose scores favour the true class by `signal`, with many ties."""
        info = self.datasets[dataset]
        scores = self.rng.normal(size=(*self.folds[dataset].shape, len(info.classes)))
        scores = np.round(scores + signal * np.eye(len(info.classes))[info.y], 1)
        return self.add(method, scores.argmax(2), dataset, scores=scores, **options)

    def add_with_errors(self, method, rows, dataset="d", **options):
        """Add a method that misclassifies `rows` of a two-class data set."""
        predicted = self.datasets[dataset].y.copy()
        predicted[list(rows)] ^= 1
        return self.add(method, predicted, dataset, **options)

    def build_results(self, **study):
        return Results(Study(**study), self.datasets, self.keys, self.fits)

    def analyze(self, **study):
        return Analysis(self.build_results(**study))
