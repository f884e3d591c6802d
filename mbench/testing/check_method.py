"""Checks that a method or a preprocessing step can be compared fairly."""

import contextlib
import pickle
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from mbench.config.spec import parse_chain
from mbench.core.blas import limit_blas_threads
from mbench.core.errors import InputError, format_exception
from mbench.execution.worker import CallError, Worker, WorkerTerminatedError
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.resolution import REQUIRED_METHOD, Role, resolve_spec
from mbench.registry.discovery import Registry
from mbench.registry.plugin_files import serialize_for_worker
from mbench.testing import checks
from mbench.testing.checks import CheckCase, CheckError, Outputs

CONTRACT = "estimator contract"
INPUT = "input left unchanged"
DETERMINISM = "determinism under a seed"
ROW_LEAKAGE = "no leakage between test rows"
FIT_LEAKAGE = "no leakage between fits"
VIEW_LEAKAGE = "no leakage from outside its view"
CHECKS = (CONTRACT, INPUT, DETERMINISM, ROW_LEAKAGE, FIT_LEAKAGE, VIEW_LEAKAGE)
NONDETERMINISM_MESSAGE = (
    "differs between two runs with the same data and seed. Take all randomness from a "
    "random_state parameter, which mbench sets."
)
GLOBAL_STATE_MESSAGE = (
    "A new object's result depends on earlier fits, and so on other folds' rows. "
    "Store fitted state on self, not in the class, the module or a default argument."
)

type ContractResult = tuple[int, int, Outputs]


@dataclass
class CheckReport:
    """The error message of each check that ran on one estimator, or None if it passed."""

    name: str
    errors: dict[str, str | None] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not any(self.errors.values())

    def run_check(self, check: str, function: Callable[..., None], *arguments: Any) -> bool:
        """Record the outcome of `function(*arguments)`, and return whether it passed."""
        self.errors[check] = None
        try:
            function(*arguments)
        except CheckError as error:
            self.errors[check] = str(error)
        return self.errors[check] is None

    def __str__(self) -> str:
        lines = [f"{self.name}: {'passed' if self.passed else 'FAILED'}"]
        for check in filter(self.errors.__contains__, CHECKS):
            error = self.errors[check]
            lines.append(f"  FAIL  {check}: {error}" if error else f"  ok    {check}")
        return "\n".join(lines)


def check_method(*methods: Any, plugin: Iterable[str | Path] | str | Path = ()) -> None:
    """Check the estimator contract, determinism, unchanged input and absence of leakage.

    Parameters
    ----------
    *methods : str, estimator or type
        Classifiers or preprocessing steps, or `"all"`. One call for several is faster.
    plugin : str, Path or iterable of these
        Python files that provide the names.

    Raises
    ------
    AssertionError
        If a check fails. The message states the cause.
    InputError
        If a name or a parameter is invalid.

    Examples
    --------
    >>> check_method("svm:C=10", "sklearn.preprocessing.StandardScaler")
    """
    __tracebackhide__ = True
    reports = run_checks(methods, Registry([plugin] if isinstance(plugin, str | Path) else plugin))
    if failures := [str(report) for report in reports if not report.passed]:
        raise AssertionError("\n".join(failures))


def run_checks(methods: Iterable[Any], registry: Registry) -> list[CheckReport]:
    """Check each method, each step of a chain, and each combination of a grid.

    State in a class or a module outlives every object, so only a new process reveals it. A worker
    fits each estimator on other data first, this process does not, and the results must agree.
    """
    checkers = [checker for method in methods for checker in _iter_checkers(method, registry)]
    if not checkers:
        raise InputError("Name a method or a preprocessing step to check.", parameter="methods")
    # One thread, as in the worker: the order of a sum can depend on the thread count.
    with limit_blas_threads(), contextlib.redirect_stdout(sys.stderr):
        with contextlib.closing(_ContractWorker()) as worker:
            valid = [c for c in checkers if c.report.run_check(CONTRACT, c.check_contract, worker)]
        unstable = [checker for checker in valid if not checker.run_local_checks()]
        with contextlib.closing(_ContractWorker()) as worker:
            for checker in unstable:
                # With the same sequence of fits in a new process, only randomness can differ.
                if checker.report.run_check(DETERMINISM, checker.check_determinism, worker):
                    checker.report.errors[FIT_LEAKAGE] = GLOBAL_STATE_MESSAGE
    return [checker.report for checker in checkers]


class _ContractWorker:
    """A worker process, started on first use and restarted if an estimator terminates it."""

    worker: Worker | None = None

    def check_contract(self, payload: bytes) -> ContractResult:
        self.worker = self.worker or Worker()
        try:
            result: ContractResult | Exception = self.worker.call(_check_serialized, payload)
        except CallError as error:
            if isinstance(error, WorkerTerminatedError):
                self.worker = None
            raise CheckError(f"It failed in a worker: {error}") from error
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        if self.worker:
            self.worker.close()


def _check_serialized(_: object, payload: bytes) -> ContractResult | Exception:
    try:
        return checks.check_contract(*pickle.loads(payload))
    except (CheckError, ModuleNotFoundError) as error:
        return error


@dataclass
class _Checker:
    candidate: Candidate
    is_step: bool
    report: CheckReport

    def check_contract(self, worker: _ContractWorker) -> None:
        with contextlib.ExitStack() as stack:
            while True:
                with checks.convert_errors("Pickling for a worker"):
                    self.payload = serialize_for_worker((self.candidate, self.is_step))
                try:
                    gene_count, class_count, self.expected = worker.check_contract(self.payload)
                    break
                except ModuleNotFoundError as error:
                    _register_by_value(error, stack)
        self.case = CheckCase.generate(self.candidate, self.is_step, gene_count, class_count)

    def run_local_checks(self) -> bool:
        """Run the checks in this process. Return False if two fits on the same data disagree."""
        case, run_check, outputs = self.case, self.report.run_check, list[Outputs]()
        runs = map(CheckCase.fit_predict, (case, case.swap_split(), case))
        if not run_check(CONTRACT, outputs.extend, runs):
            return True
        run_check(INPUT, checks.check_input_unchanged, case)
        for actual in outputs[0], outputs[2]:
            if not run_check(DETERMINISM, self._check_expected, actual):
                return False
        run_check(ROW_LEAKAGE, checks.check_row_independence, case)
        run_check(FIT_LEAKAGE, checks.check_refit_independence, case)
        if self.candidate.is_trusted:
            run_check(VIEW_LEAKAGE, checks.check_view_isolation, case)
        return True

    def check_determinism(self, worker: _ContractWorker) -> None:
        self._check_expected(worker.check_contract(self.payload)[2])

    def _check_expected(self, actual: Outputs) -> None:
        checks.check_outputs_equal(self.expected, actual, NONDETERMINISM_MESSAGE)


def _register_by_value(error: ModuleNotFoundError, stack: contextlib.ExitStack) -> None:
    """Pickle by value a module that the worker cannot import, such as a test module."""
    module = sys.modules.get(error.name or "")
    if module is None or error.name in cloudpickle.list_registry_pickle_by_value():
        raise CheckError(f"A worker cannot load it: {format_exception(error)}") from error
    cloudpickle.register_pickle_by_value(module)
    stack.callback(cloudpickle.unregister_pickle_by_value, module)


def _iter_checkers(method: Any, registry: Registry) -> Iterator[_Checker]:
    items = [method]
    if isinstance(method, str) and method == "all":
        entries = (
            registry.get(role, n) for role in REQUIRED_METHOD for n in registry.list_names(role)
        )
        # The generated data has no gene names.
        names = (e.name for e in entries if not getattr(e.load(), "needs_gene_names", False))
        items = [name for name in dict.fromkeys(names) if name != "all"]
    for item in items:
        for role in _infer_roles(item, registry):
            for candidate in resolve_spec("", item, role, registry).candidates:
                name = candidate.canonical_spec if isinstance(item, str) else candidate.name
                yield _Checker(candidate, role == "preprocessors", CheckReport(name))


def _infer_roles(method: Any, registry: Registry) -> list[Role]:
    """Infer whether `method` is a classifier or a step. A registered name can be both."""
    if isinstance(method, str):
        if len(specs := parse_chain(method)) != 1:
            return ["preprocessors"]
        name = specs[0].name
        if roles := [role for role in REQUIRED_METHOD if name in registry.list_names(role)]:
            return roles
        if "." not in name:
            raise registry.create_unknown_name_error("method or step", name, REQUIRED_METHOD)
        # `resolve_spec` reports an invalid import path.
        with contextlib.suppress(Exception, SystemExit):
            method = None if "__" in name else pkgutil.resolve_name(name)
    is_step = hasattr(method, "transform") and not hasattr(method, "predict")
    return ["preprocessors" if is_step else "classifiers"]
