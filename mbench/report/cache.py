"""One `Analysis` per run, shared by all output formats."""

from mbench.evaluation.run_record import RunRecord
from mbench.stats.analysis import Analysis


def get_analysis(results: RunRecord) -> Analysis:
    analysis: Analysis = vars(results).setdefault("_analysis", Analysis(results))
    return analysis
