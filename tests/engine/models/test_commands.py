import io
import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics

import mbench
from saved_models import add_covariates, make_frame

FIT = "fit train.csv -m dlda --protocol cv:folds=3,repeats=1 -j 1"
COMPARE = "compare train.csv --protocol cv:folds=3,repeats=1 -j 1 --no-figures -o run"
PLUGIN = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB
import mbench

Path("loaded").touch()

class Mine(GaussianNB):
    pass

@mbench.hookimpl
def mbench_classifiers():
    return {"mine": Mine}
"""


def read_csv(text):
    return pd.read_csv(io.StringIO(text))


def test_fit_inspect_and_predict(run):
    card, _ = run(f"{FIT} -p f-test:k=3/6 --positive b -o m.mbench")
    assert "3-fold" in card
    assert "f-test:k = " in card
    assert "no better than chance" not in card
    assert run("inspect m.mbench")[0] == card
    genes = read_csv(run("inspect m.mbench --format csv")[0])
    assert (list(genes), set(genes["gene"][:2])) == (["gene", "used", "weight_b"], {"g0", "g1"})
    pd.read_csv("new.csv", index_col=0)[genes["gene"]][:1].T.to_csv("one.tsv", sep="\t")
    table = read_csv(run("predict m.mbench new.csv --format csv")[0])
    columns = ["sample", "predicted", "probability_a", "probability_b", "out_of_distribution"]
    assert list(table) == columns
    run("predict m.mbench one.tsv -o one.csv")
    pd.testing.assert_frame_equal(pd.read_csv("one.csv"), table[:1])


def test_labels_are_scored_as_scikit_learn_does(run):
    run(f"{FIT} -o m.mbench")
    new = make_frame(40, 40, seed=1, signal=1)
    new.drop(columns="class").to_csv("new.csv")
    new[["class"]][:1:-1].to_csv("sheet.csv")
    output = json.loads(run("predict m.mbench new.csv --labels sheet.csv --format json")[0])
    table, truth = pd.DataFrame(output["predictions"])[2:], new["class"][2:]
    for name, expected in {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, table["predicted"]),
        "auc": metrics.roc_auc_score(truth, table["probability_b"]),
        "brier": metrics.brier_score_loss(truth == "b", table["probability_b"]),
    }.items():
        score = output["scores"][name]
        assert score["low"] < score["value"] == pytest.approx(expected)
    assert "95% interval" in run("predict m.mbench new.csv --labels sheet.csv")[0]
    assert "interval" not in run("predict m.mbench new.csv")[0]


def test_prevalence_is_saved_and_can_be_overridden(run):
    assert "b = 1%" in run(f"{FIT} --prevalence b=0.01 -o m.mbench")[0]
    rare, equal = (
        read_csv(run(f"predict m.mbench new.csv --format csv {option}")[0])["probability_b"]
        for option in ("", "--prevalence b=0.5")
    )
    assert (rare < equal).all()


def test_covariates_come_from_the_sheet(run):
    for name, seed in (("train", 0), ("new", 1)):
        frame = add_covariates(make_frame(60, 30, seed=seed, signal=0), seed)
        frame.iloc[:, :30].T.to_csv(f"{name}.csv")
        frame.iloc[:, 30 + seed :].to_csv(f"{name}_sheet.csv")
    run(f"{FIT} --labels train_sheet.csv --label class --covariates age,sex -o m.mbench")
    table = read_csv(run("predict m.mbench new.csv --labels new_sheet.csv --format csv")[0])
    assert (table["predicted"] == frame["class"].to_numpy()).mean() > 0.8
    assert "'age'" in run("predict m.mbench new.csv", 2)[1]


def test_test_cohort_is_not_trained_on(run):
    run("fit train.csv --test new.csv -m dlda -j 1 -o m.mbench")
    card = mbench.load_model("m.mbench").card_
    assert (card.class_counts.sum(), card.performance.confusion.sum()) == (40, 20)


def test_fit_from_a_run(run):
    run(f"{COMPARE} -m majority -m dlda -p none -p f-test:k=2")
    assert "choosing among 4 pipelines" in run("fit --from run -o run/m.mbench")[0]
    assert mbench.load_model("run/m.mbench").card_.method == "dlda"
    card, _ = run("fit --from run -m majority -p none -o run/m.mbench --force")
    assert "no better than chance" in card
    run("fit --from run -m svm -o other.mbench", 2)
    run("fit --from run --seed 1 -o other.mbench", 2)
    run("fit --from run -o run/fits.jsonl --force", 2)
    Path("train.csv").rename("moved.csv")
    run("fit --from run -o other.mbench", 2)
    run("fit new.csv --from run -o other.mbench", 2)
    run("fit moved.csv --from run -o other.mbench")


def test_run_with_several_data_sets_needs_a_name(run):
    run(f"{COMPARE} new.csv -m dlda -p none")
    assert "'train', 'new'" in run("fit --from run -o m.mbench", 2)[1]
    assert "20 samples" in run("fit new --from run -o m.mbench")[0]


def test_plugin_file_runs_only_when_it_is_named(run):
    Path("own_method.py").write_text(PLUGIN)
    run(f"{COMPARE} -m mine -p none --plugin own_method.py")
    Path("loaded").unlink()
    assert "--plugin" in run("fit --from run -o m.mbench", 2)[1]
    assert not Path("loaded").exists()
    run("fit --from run --plugin own_method.py -o m.mbench")
    Path("loaded").unlink()
    run("inspect m.mbench")
    assert "--trust own_method.Mine" in run("predict m.mbench new.csv", 2)[1]
    assert not Path("loaded").exists()
    run("predict m.mbench new.csv --plugin own_method.py")


def test_no_output_replaces_an_input_or_an_existing_file(run):
    run(f"{FIT} -o m.mbench")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    run(f"{FIT} -o m.mbench", 2)
    run(f"{FIT} -o ./train.csv --force", 2)
    run(f"{FIT} -o train.csv/m", 2)
    run("predict m.mbench new.csv -o train.csv", 2)
    run("predict m.mbench new.csv -o new.csv --force", 2)
    run("predict m.mbench new.csv -o m.mbench --force", 2)
    run("inspect m.mbench -o m.mbench --force", 2)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_inspect_draws_principal_components(run):
    run("inspect train.csv -o pca.txt", 2)
    run("inspect train.csv -o pca.svg")
    assert "<svg" in Path("pca.svg").read_text()


def test_training_samples_are_not_scored(run):
    run(f"{FIT} -p f-test:k=5 -o m.mbench")
    train, new = pd.read_csv("train.csv", index_col=0), pd.read_csv("new.csv", index_col=0)
    expected = json.loads(run("predict m.mbench new.csv --format json")[0])
    assert "training_samples" not in expected
    mixed = pd.concat([train[:7].rename(index="copy-{}".format), new])
    panel = [*mbench.load_model("m.mbench").genes_["gene"], "class"]
    for frame in mixed, mixed[panel], mixed.iloc[:, ::-1].drop(columns="g39"):
        frame.to_csv("mixed.csv")
        actual = json.loads(run("predict m.mbench mixed.csv --format json")[0])
        assert actual["training_samples"] == list(mixed.index[:7])
        assert actual["scores"]["accuracy"] == expected["scores"]["accuracy"]
        assert len(actual["predictions"]) == 27
    output, _ = run("predict m.mbench train.csv")
    assert "Not scored" in output
    assert "accuracy" not in output


def test_new_samples_with_common_values_are_scored(run):
    for name in "train.csv", "new.csv":
        frame = pd.read_csv(name, index_col=0)
        (frame[["g0", "g1", "g2"]].round()).assign(**{"class": frame["class"]}).to_csv(name)
    run(f"{FIT} --group none --normalize none -o m.mbench")
    assert "training_samples" not in json.loads(run("predict m.mbench new.csv --format json")[0])


def test_card_gives_the_scores_on_the_cohorts_of_the_run(run):
    cohort = pd.read_csv("new.csv", index_col=0)
    cohort.assign(**{"class": cohort["class"].map({"a": "b", "b": "a"})}).to_csv("other.csv")
    _, notes = run(f"{COMPARE} -m dlda -p none --test other.csv")
    assert "other: Classes from 'class': 'b' 10, 'a' 10." in notes
    assert "other: Classes from 'class': 'a' 20" not in notes
    score = mbench.open_results("run").scores.set_index("dataset")["balanced_accuracy"]["other"]
    card = " ".join(run("fit --from run -o m.mbench")[0].split())
    assert score < 0.2
    assert f"On the cohort other, the balanced accuracy was {100 * score:.1f}%" in card


def test_a_catalog_name_is_a_cohort(run):
    Path("catalog.toml").write_text('[datasets.other]\nfile = "new.csv"\nlabel = "class"\n')
    command = "compare train.csv -m dlda -p none -j 1 --catalog catalog.toml --format csv --test"
    expected, actual = (read_csv(run(f"{command} {name}")[0]) for name in ("new.csv", "other"))
    pd.testing.assert_frame_equal(actual, expected)
    run(f"{command} other --test-labels new.csv", 2)


def test_files_that_the_final_fit_creates_are_discarded(run):
    method = "def fit(self, X, y):\n        Path('stray').touch()\n        return super().fit(X, y)"
    Path("noisy.py").write_text(PLUGIN.replace("pass", method))
    run("fit train.csv -m mine --plugin noisy.py --protocol holdout -j 1 -o m.mbench")
    assert not Path("stray").exists()
    assert run("predict m.mbench new.csv --plugin noisy.py")[1].count("noisy.py") == 1


def test_gene_list_is_named_protected_and_must_be_that_of_the_run(run):
    Path("list.txt").write_text("g0\ng1\n")
    run("compare train.csv -m dlda -p genes:file=list.txt --protocol holdout --no-figures -o run")
    for command in "fit --from run", f"{FIT} -p genes:file=list.txt":
        run(f"{command} -o list.txt --force", 2)
        assert Path("list.txt").read_text() == "g0\ng1\n"
    assert "genes:file=list.txt" in run("fit --from run -o m.mbench")[0]
    Path("list.txt").write_text("g20\ng21\n")
    with pytest.raises(mbench.InputError) as error:
        mbench.open_results("run").refit()
    assert error.value.value == "preprocess genes:file=list.txt"
