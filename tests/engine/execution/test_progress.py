import logging
from dataclasses import replace

import generated
import mbench
from mbench.execution import progress


def test_a_long_run_logs_its_remaining_time_once_and_names_a_step(monkeypatch, caplog):
    data = generated.make_dataset(p=3000)
    results = mbench.compare(data, methods="dlda", preprocess="none")
    clock = iter(range(0, 1000, 2))
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    estimator = progress.TimeEstimator(results, {results.keys[0]: 50})
    with caplog.at_level(logging.INFO, "mbench"):
        for fit in results.fits:
            estimator.add_fit(replace(fit, seconds=4))
    [message] = caplog.messages
    assert "90 seconds" in message
    assert "f-test" in message
    assert "preprocess" not in message
