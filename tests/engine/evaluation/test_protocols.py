import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbench import InputError
from mbench.evaluation import folds
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.splits import Samples

labels = st.lists(st.integers(0, 3), min_size=4, max_size=60).map(lambda y: np.array([0, 1, *y]))
seeds = st.integers(0, 99)


def split(protocol, y, seed=0, **fields):
    return parse_protocol(protocol).split(Samples(y, classes="abcd", **fields), seed)


@given(labels, st.sampled_from(["cv", "weka-cv"]), st.integers(2, 12), seeds)
def test_folds_test_each_sample_once_and_share_each_class_evenly(y, name, count, seed):
    splits = split(f"{name}:folds={count},repeats=2", y, seed)
    assert splits.folds == min(count, len(y))
    for part in splits:
        assert sorted([*part.train, *part.test]) == list(range(len(y)))
    for fold in splits.fold:
        assert np.ptp(np.bincount(fold)) <= 1
        for code in np.unique(y):
            assert np.ptp(np.bincount(fold[y == code], minlength=splits.folds)) <= 1


@given(labels, st.sampled_from(["cv:folds=4", "holdout", "loo"]), seeds)
def test_a_group_is_never_on_both_sides(y, protocol, seed):
    groups = np.random.default_rng(seed).permutation(len(y)) // 2
    for part in split(protocol, y, seed, groups=groups):
        assert len(part.test)
        assert not set(groups[part.train]) & set(groups[part.test])


def test_grouped_folds_are_still_stratified():
    groups = np.repeat(np.arange(40), 3)
    y = (groups < 10).astype(int)
    for part in split("cv:folds=5", y, groups=groups):
        assert np.bincount(y[part.test]).tolist() == [18, 6]


def test_holdout_takes_the_sets_own_split_or_a_stratified_one():
    y, own = np.array([0] * 30 + [1] * 10), np.arange(40) % 4 == 0
    [part] = split("holdout:test_size=0.2", y)
    assert np.bincount(y[part.test]).tolist() == [6, 2]
    for protocol in ("holdout", "auto"):
        [part] = split(protocol, y, test=own)
        assert part.test.tolist() == np.flatnonzero(own).tolist()
    assert np.array_equal(split("auto", y).fold, split("weka-cv", y).fold)


def test_leave_batch_out_tests_each_batch():
    y, batches = np.arange(12) % 2, np.arange(12) // 4
    tests = [part.test.tolist() for part in split("leave-batch-out", y, batches=batches)]
    assert tests == np.arange(12).reshape(3, 4).tolist()


def test_javas_generator():
    random = folds.JavaRandom(42)  # new Random(42).nextInt(10), five times
    assert [random.draw_integer(10) for _ in range(5)] == [0, 3, 8, 4, 0]


def test_weka_cv_assigns_wekas_folds(shared):
    lines = (shared / "weka/answers/hu2006.jsonl").read_text().splitlines()
    assert len(lines) == 21
    for answer in map(json.loads, lines):
        assert split("weka-cv", np.array(answer["truth"])).fold[0].tolist() == answer["fold"]


@given(seeds)
def test_a_permutation_keeps_the_folds_and_their_class_counts(seed):
    protocol, y = parse_protocol("cv"), np.arange(60) % 3
    splits = protocol.split(Samples(y, classes="abc"), seed)
    permuted = protocol.split_permuted(splits, seed, 1)
    assert np.array_equal(permuted.fold, splits.fold[:1])
    assert not np.array_equal(permuted.samples.y, y)
    assert all(sorted(permuted.samples.y[each.test]) == sorted(y[each.test]) for each in permuted)


def test_a_rare_class_is_permuted_across_folds():
    protocol, y = parse_protocol("cv"), (np.arange(40) < 2).astype(int)
    splits = protocol.split(Samples(y, classes="ab"), 0)
    shuffles = {protocol.split_permuted(splits, 0, i).samples.y.tobytes() for i in range(1, 50)}
    assert len(shuffles) > 4 * 4


@given(seeds)
def test_a_permutation_moves_groups_whole(seed):
    groups = np.repeat(np.arange(12), 2)
    protocol = parse_protocol("cv:folds=3")
    splits = protocol.split(Samples(groups % 2, groups, classes="ab"), seed)
    permuted = protocol.split_permuted(splits, seed, 1)
    y = permuted.samples.y
    assert permuted.repeats == 1
    assert y.sum() == 12
    assert np.array_equal(y[::2], y[1::2])


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("cvv", "Did you mean 'cv'"),
        ("cv:fold=3", "Did you mean 'folds'"),
        ("cv:folds=1", "integer >= 2"),
        ("cv:folds=3/5", "integer >= 2"),
        ("cv:repeats=0", "from 1 to"),
        ("holdout:test_size=30", "fraction"),
        ("leave-batch-out", "needs batch"),
    ],
)
def test_a_bad_protocol_is_named(protocol, message):
    with pytest.raises(InputError, match=message):
        split(protocol, np.arange(20) % 2)
