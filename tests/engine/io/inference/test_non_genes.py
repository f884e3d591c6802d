"""Numeric columns that are not genes, and genes that look like annotations."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.datasets

import mbench
from tables import (
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_expression_frame,
    make_random_word,
    use_temporary_directory,  # noqa: F401
)

STYLES = ["ensembl", "probes", "numbered", "symbols", "mouse", "mixed"]
POSITIONS = ["first", "middle", "last"]
Y = np.arange(60) % 2
CLASSES = np.array(["free", "relapse"])[Y]
WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")


def insert_columns(genes, position, columns):
    index = {"first": 0, "middle": genes.shape[1] // 2, "last": genes.shape[1]}[position]
    extra = pd.DataFrame(columns, genes.index)
    return pd.concat([genes.iloc[:, :index], extra, genes.iloc[:, index:]], axis=1)


def load_genes(frame, **options):
    return mbench.load(frame.assign(label=CLASSES), **options).genes


def make_flag(rng):
    return np.where(rng.random(60) < 0.05, 1 - Y, Y)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("scale", ["log", "counts"])
@pytest.mark.parametrize("position", POSITIONS)
def test_event_flags_and_scores_are_not_genes(style, scale, position):
    rng = np.random.default_rng(0)
    genes = make_expression_frame(rng, style, scale)
    flags = {make_random_word(rng, 3).upper(): make_flag(rng) for _ in range(3)}
    score = (rng.normal(20, 8, 60) + 30 * Y).round(1)
    for columns in (
        flags,
        {make_random_word(rng): score},
        {make_random_word(rng, 3).upper(): score},
    ):
        assert load_genes(insert_columns(genes, position, columns)) == list(genes)


@pytest.mark.parametrize("style", STYLES)
def test_fractional_column_among_counts_is_not_a_gene(style):
    rng = np.random.default_rng(1)
    genes, name = make_expression_frame(rng, style, "counts"), make_random_word(rng, 3).upper()
    frame = insert_columns(genes, "first", {name: rng.uniform(6, 10, 60).round(1)})
    for oriented in (frame.assign(label=CLASSES), frame.assign(label=CLASSES).T):
        data = load_content(oriented)
        assert data.genes == list(genes)
        assert f"not genes: '{name}'" in join_notes(data)
        assert "log-cpm" in data.normalization


@pytest.mark.parametrize("style", STYLES)
def test_word_named_column_with_gene_like_values_is_not_a_gene(style):
    rng = np.random.default_rng(2)
    genes, name = make_expression_frame(rng, style), "_".join(make_random_word(rng) for _ in "ab")
    values = rng.normal(7, 0.6, 60).round(3)
    assert load_genes(insert_columns(genes, "last", {name: values})) == list(genes)
    assert load_genes(insert_columns(genes, "middle", {name: values + 2 * Y})) == list(genes)


def test_keep_overrides_every_removal():
    rng = np.random.default_rng(4)
    columns = {"OS": make_flag(rng), "os_time": rng.uniform(0, 90, 60), "copy": Y, "batch": Y * 0}
    frame = insert_columns(genes := make_expression_frame(rng), "first", columns)
    assert load_genes(frame) == list(genes)
    assert load_genes(frame, keep="os,os_time,copy,batch") == list(frame)
    for name in ("absent", "label"):
        error = get_input_error(frame.assign(label=CLASSES), keep=name)
        assert (error.parameter, error.value) == ("keep", name)


@pytest.mark.parametrize(("style", "position"), list(zip(STYLES, POSITIONS * 2, strict=True)))
def test_marker_gene_is_kept(style, position):
    rng = np.random.default_rng(5)
    for scale, values in [
        ("log", (rng.normal(8, 1, 60) + 8 * Y).round(3)),
        ("log", (rng.normal(11, 1, 60) * Y).round(3)),
        ("counts", rng.poisson(50_000 * Y)),
    ]:
        genes = make_expression_frame(rng, style, scale)
        index = {"first": 0, "middle": 150, "last": -1}[position]
        genes[genes.columns[index]] = values
        for name in (genes.columns[index], "KLK3", "XIST"):
            frame = genes.rename(columns={genes.columns[index]: name})
            assert load_genes(frame) == list(frame)


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_genes_with_unusual_names_are_kept_at_the_edges(scale):
    genes = make_expression_frame(np.random.default_rng(6), "symbols", scale)
    first = ["5S_rRNA", "1-Mar", "7SK", "43160", "2'-PDE", "C7orf59"]
    last = ["Metazoa_SRP", "mCherry", "hsa-mir-21", "snoU13", "uc_338", "yR211F11.2"]
    frame = genes.set_axis([*first, *genes.columns[6:-6], *last], axis=1)
    assert load_genes(frame) == list(frame)


@pytest.mark.parametrize("index", [0, 11, 29])
@pytest.mark.parametrize("in_rows", [True, False])
def test_fly_genes_named_like_annotations_are_kept(index, in_rows):
    rng = np.random.default_rng(7)
    genes = make_expression_frame(rng, "mouse", "counts", gene_count=30)
    names = list(genes.columns)
    names[4:10], names[index] = ["w", "dpp", "row", "Chip", "hh", "fold"], "y"
    frame = genes.set_axis(names, axis=1).assign(y=rng.poisson(0.7, 60))
    frame.index = [f"{label}_{number}" for number, label in enumerate(CLASSES)]
    data = load_content(
        frame.T.rename_axis("gene") if in_rows else frame, genes_in="rows" if in_rows else "columns"
    )
    assert (data.genes, get_labels(data)) == (names, list(CLASSES))


@pytest.mark.parametrize("style", STYLES)
def test_last_column_y_is_the_label_of_counts(style):
    genes = make_expression_frame(np.random.default_rng(8), style, "counts")
    data = mbench.load(genes.assign(y=Y))
    assert (data.genes, data.y.tolist()) == (list(genes), Y.tolist())


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_descriptions_that_end_in_clinical_words_are_genes(scale):
    rng = np.random.default_rng(9)
    words = ["type", "disease", "survival", "(mouse)", "ID", "group", "site", "protein"]
    names = [f"{make_random_word(rng)} like {words[j % 8]}" for j in range(300)]
    frame = make_expression_frame(rng, scale=scale).set_axis(names, axis=1)
    assert load_content(frame.assign(label=CLASSES).T.rename_axis("gene")).genes == names


@pytest.mark.parametrize(
    "name",
    [
        "no_feature",
        "X__ambiguous",
        "__too_low_aQual",
        "N_noFeature",
        "Unassigned_MultiMapping",
        "X..not.aligned",
    ],
)
def test_summary_rows_are_not_genes(name):
    genes = make_expression_frame(np.random.default_rng(10), "symbols", "counts")
    assert load_genes(insert_columns(genes, "middle", {name: np.arange(60) * 37 % 61})) == list(
        genes
    )


@pytest.mark.parametrize(
    ("title", "plain", "mark"),
    [
        ("Reverse", "", "+"),
        ("Potential contaminant", "", "+"),
        ("ControlType", 0, -1),
        ("CodeClass", "Endogenous", "Negative"),
        ("category", "main", "control->affx"),
    ],
)
def test_rows_marked_as_controls_are_not_genes(title, plain, mark):
    genes = make_expression_frame(np.random.default_rng(11), gene_count=30)
    frame = genes.set_axis([f"{c}_{i}" for i, c in enumerate(CLASSES)]).T.rename_axis("gene")
    frame[title] = [mark, *[plain] * 28, mark]
    data = load_content(frame)
    assert (data.genes, len(data.samples)) == (list(genes)[1:-1], 60)
    assert f"2 rows marked in '{title}'" in join_notes(data)
    assert load_content(frame, keep=genes.columns[0]).genes == list(genes)[:-1]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_scikit_learn_tables_keep_every_column(name):
    X, y = getattr(sklearn.datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    assert mbench.load(X.assign(target=y), group="none").genes == list(X)


@pytest.mark.parametrize(
    "name",
    [
        "breast-cancer",
        "credit-g",
        "diabetes",
        "glass",
        "ionosphere",
        "labor",
        "segment-test",
        "soybean",
        "supermarket",
        "unbalanced",
        "vote",
    ],
)
def test_weka_examples_keep_every_attribute(name):
    if not (path := WEKA_EXAMPLES / f"{name}.arff").is_file():
        pytest.skip("needs Debian's weka package")
    lines = path.read_text().lower().splitlines()
    expected = sum(line.startswith("@attribute") for line in lines) - 1
    assert (len((data := mbench.load(path)).genes), data.groups) == (expected, None)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("in_rows", [True, False])
def test_numeric_columns_among_the_annotations_are_not_genes(style, in_rows):
    rng = np.random.default_rng(12)
    genes = make_expression_frame(rng, style)
    columns = {
        "label": CLASSES,
        "histology": [f"type {index}" for index in range(60)],
        make_random_word(rng, 3).upper(): rng.normal(8, 1, 60).round(3),
        "M": np.nan,
        "pack_years": ["unknown", *rng.integers(0, 90, 59)],
        "T": rng.integers(1, 5, 60),
    }
    frame = insert_columns(genes, "first", columns)
    assert load_content(frame.T.rename_axis("gene") if in_rows else frame).genes == list(genes)


@pytest.mark.parametrize("index", [1, 2, 3, 150, 298])
def test_genes_before_a_text_column_are_kept(index):
    frame = make_expression_frame(np.random.default_rng(13), "symbols")
    genes = list(frame)
    frame.insert(index, "label", CLASSES)
    assert mbench.load(frame).genes == genes


def test_second_kind_of_gene_name_may_fill_an_edge():
    rng = np.random.default_rng(14)
    genes = make_expression_frame(rng, gene_count=600)
    names = [*genes.columns[:500], *(make_random_word(rng, 4) for _ in range(100))]
    assert load_genes(genes.set_axis(names, axis=1)) == names


@pytest.mark.parametrize("style", ["ensembl", "symbols"])
@pytest.mark.parametrize("gene_count", [12, 30])
@pytest.mark.parametrize("position", ["first", "last"])
def test_large_block_of_clinical_columns_is_removed(style, gene_count, position):
    rng = np.random.default_rng(15)
    genes = make_expression_frame(rng, style, gene_count=gene_count)
    names = [make_random_word(rng, length).capitalize() for length in [8, 4, 9, 5, 7] * 3]
    names.insert(7, "HGB")
    columns = {name: (rng.normal(8, 1, 60) + Y).round(3) for name in names}
    assert load_genes(insert_columns(genes, position, columns)) == list(genes)


@pytest.mark.parametrize(
    ("style", "gene_count", "name"),
    [
        ("mouse", 300, "Gewicht"),
        ("symbols", 300, "NOMOGRAM"),
        ("symbols", 300, "Indice"),
        ("symbols", 10, "puntuacion"),
        ("probes", 300, "Ki67"),
        ("numbered", 300, "SCORE2"),
    ],
)
def test_score_with_the_genes_spelling_is_removed(style, gene_count, name):
    rng = np.random.default_rng(16)
    genes = make_expression_frame(rng, style, gene_count=gene_count)
    score = (rng.normal(7, 0.5, 60) + 2 * Y).round(3)
    assert load_genes(insert_columns(genes, "last", {name: score})) == list(genes)


@pytest.mark.parametrize("scale", ["log", "counts"])
@pytest.mark.parametrize(
    ("index", "name"), [(0, "white"), (-1, "eyeless"), (150, "class"), (150, "target")]
)
def test_word_named_gene_among_accessions_is_kept(scale, index, name):
    genes = make_expression_frame(np.random.default_rng(17), "ensembl", scale)
    genes[genes.columns[index]] = genes[genes.median().sort_values().index[250]].to_numpy()[::-1]
    frame = genes.rename(columns={genes.columns[index]: name})
    assert mbench.load((frame, CLASSES)).genes == list(frame)


def test_unmapped_reads_of_idxstats_are_not_a_gene():
    genes = make_expression_frame(np.random.default_rng(18), "ensembl", "counts")
    assert load_genes(genes.assign(**{"*": np.arange(60) * 37 % 61})) == list(genes)


def test_centred_score_among_entrez_ids_is_not_a_gene():
    rng = np.random.default_rng(19)
    genes = make_expression_frame(rng, gene_count=40) - 4
    genes.columns = rng.choice(90_000, 40, replace=False).astype(str)
    score = (rng.normal(0.5, 0.6, 60) + 3 * Y).round(3)
    assert load_genes(insert_columns(genes, "middle", {"PRS": score})) == list(genes)


@pytest.mark.parametrize(
    "pattern", ["ABC{0}|{0}7", "QRS{0} ({0}9)", "mmu-miR-{0}-5p", "YAL0{0}W", "Q9H{0}4", "KLF{0}"]
)
def test_centred_score_is_removed_under_other_naming_styles(pattern):
    rng = np.random.default_rng(20)
    genes = make_expression_frame(rng, gene_count=40)
    genes.columns = [pattern.format(index) for index in range(10, 50)]
    score = (rng.normal(0, 1, 60) + 4 * Y).round(3)
    assert load_genes(insert_columns(genes, "first", {"PRS": score})) == list(genes)


def test_centred_score_named_like_a_symbol_is_not_a_gene():
    rng = np.random.default_rng(21)
    genes = make_expression_frame(rng, "symbols") - 3
    score = (rng.normal(0, 1, 60) + 4 * Y).round(3)
    assert load_genes(insert_columns(genes, "last", {"PRS": score})) == list(genes)
