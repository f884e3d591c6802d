import mbench
from mbench_example.methods import Centre, CorrelationClassifier


def test_both_can_be_compared_fairly():
    mbench.check_method(CorrelationClassifier(), Centre())
