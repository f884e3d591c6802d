import threading
import time

import generated
import mbench
from mbench.execution import local, memory
from mbench.execution.split_evaluator import SplitEvaluator


def test_default_jobs_run_only_as_many_tasks_as_fit_the_bound(monkeypatch):
    running, counts, evaluate = set(), [], SplitEvaluator.evaluate_method

    def count_running(evaluator, method):
        running.add(threading.get_ident())
        time.sleep(0.01)
        counts.append(len(running))
        running.discard(threading.get_ident())
        return evaluate(evaluator, method)

    monkeypatch.setattr(SplitEvaluator, "evaluate_method", count_running)
    monkeypatch.setattr(local, "count_cores", lambda: 16)
    monkeypatch.setattr(memory, "BUDGET_BYTES", 0)
    results = mbench.compare(generated.make_dataset(), methods="knn", preprocess="standardize")
    assert not results.failed
    assert max(counts) <= memory.BUDGET_COPIES
