from mbench.cli import run

STUDY = ["compare", "leukemia-38", "-pnone", "--protocol", "holdout", "--format", "csv"]


def test_a_single_valued_option_given_twice_is_an_error(capsys):
    assert run([*STUDY, "--seed", "1", "--seed=2"]) == 2
    assert "--seed" in capsys.readouterr().err


def test_a_method_can_be_named(capsys):
    assert run([*STUDY, "-m", "mine=svm:C=10", "-m", "knn:n_neighbors=3"]) == 0
    methods = [line.split(",")[3] for line in capsys.readouterr().out.splitlines()[1:]]
    assert methods == ["mine", "knn:n_neighbors=3"]
