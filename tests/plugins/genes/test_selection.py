import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import f_oneway
from sklearn.feature_selection import RFE, f_classif
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from conformance import (
    assert_passes_estimator_checks,
    assert_rejects_parameter,
    generate_expression_data,
    iter_edge_cases,
)
from mbench import Matrix
from mbench_genes.selection import FTest, MinCount, RandomGenes, SvmRfe, Variance

pytestmark = pytest.mark.filterwarnings("error")
TOP_K_SELECTORS = [FTest, SvmRfe, RandomGenes, Variance]


def insert_missing(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.15, np.nan, X)


@pytest.mark.parametrize("cls", [*TOP_K_SELECTORS, MinCount])
def test_estimator_checks_and_zero_columns(cls):
    assert_passes_estimator_checks(cls)
    empty = Matrix.from_array(np.empty((4, 0)))
    assert cls().fit_transform(empty, [0, 0, 1, 1]).shape == (4, 0)


@pytest.mark.parametrize("cls", TOP_K_SELECTORS)
def test_keeps_k_distinct_genes_or_all(cls):
    for name, train, _, y in iter_edge_cases():
        assert len(set(cls(k=3).fit(train, y).columns_)) == 3, name
        assert sorted(cls(k=999).fit(train, y).columns_) == list(range(train.shape[1])), name


@pytest.mark.parametrize("cls", [*TOP_K_SELECTORS, MinCount])
def test_categories_and_missing_values_pass_through(cls):
    X, y, _ = generate_expression_data(30, 8, 2)
    X = insert_missing(X)
    X[:, 1], X[:, 2] = np.nan, np.arange(30) % 3
    matrix = Matrix.from_array(X, np.array([0, 0, 3, 0, 0, 0, 0, 0]))
    step = (cls() if cls is MinCount else cls(k=2)).fit(matrix, y)
    result = step.transform(matrix)
    assert result.levels[result.levels > 0].tolist() == [3]
    assert result.shape[1] == (7 if cls is MinCount else 3)
    assert_array_equal(result.dense(), X[:, step.columns_])


@pytest.mark.parametrize("shape", [(40, 9000, 2), (60, 50, 5)])
def test_f_test_and_variance_match_scikit_learn_and_numpy(shape):
    X, y, _ = generate_expression_data(*shape)
    assert_array_equal(FTest(k=40).fit(X + 1e9, y).columns_, np.argsort(-f_classif(X, y)[0])[:40])
    assert_array_equal(Variance(k=40).fit(X + 1e9).columns_, np.argsort(-X.var(axis=0))[:40])


def test_scores_exclude_missing_values():
    X, y, _ = generate_expression_data(45, 30, 3)
    X = insert_missing(X)
    p = f_oneway(*(X[y == c] for c in range(3)), nan_policy="omit").pvalue
    assert_array_equal(FTest().fit(X, y).columns_, np.argsort(p))
    assert_array_equal(Variance().fit(X).columns_, np.argsort(-np.nanvar(X, axis=0, ddof=1)))


def test_f_test_ranks_separating_gene_first_and_constant_gene_last():
    X = np.array([[0.1, 1, 5, 0.3], [0.1, 2, 1, 0.3], [0.1, 2, 2, 0.7], [0.1, 4, 4, 0.7]])
    assert FTest().fit(X, [0, 0, 1, 1]).columns_.tolist() == [3, 1, 2, 0]


@pytest.mark.parametrize("shape", [(20, 40, 2), (24, 40, 4)])
def test_svm_rfe_matches_scikit_learn_with_one_gene_per_iteration(shape):
    X, y, _ = generate_expression_data(*shape)
    reference = RFE(SVC(kernel="linear"), n_features_to_select=8)
    reference.fit(StandardScaler().fit_transform(X), y)
    assert sorted(SvmRfe(k=8, step=0.01).fit(X, y).columns_) == reference.get_support(True).tolist()


def test_svm_rfe_selects_informative_genes():
    X, y = np.random.default_rng(0).normal(size=(40, 1000)), np.arange(40) % 2
    X[:, [7, 500, 999]] += 3 * y[:, None]
    assert sorted(SvmRfe(k=3).fit(X, y).columns_) == [7, 500, 999]


def test_random_genes_are_determined_by_seed():
    first, repeated, other = (
        RandomGenes(random_state=s).fit(np.eye(200)).columns_ for s in (1, 1, 2)
    )
    assert first.tolist() == repeated.tolist() != other.tolist()


def test_min_count():
    counts = np.array([[10, 9, 500, 10], [10, 9, 500, 10], [10, 9, 0, np.nan], [0, 9, 0, 3]])
    assert MinCount().fit(counts).columns_.tolist() == [0]
    assert MinCount().fit(counts[:2]).columns_.tolist() == [0, 2, 3]
    assert MinCount(count=9, samples=4).fit(counts).columns_.tolist() == [1]


@pytest.mark.parametrize(
    ("step", "parameter"),
    [
        (FTest(0), "k"),
        (Variance(0.5), "k"),
        (SvmRfe(step=1), "step"),
        (RandomGenes(random_state="x"), "random_state"),
        (MinCount(samples=0), "samples"),
    ],
)
def test_invalid_parameter_is_rejected(step, parameter):
    assert_rejects_parameter(step, parameter)
