import itertools
import re
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.text import Text

from mbench import report
from mbench.report.figures import FIGURES as ALL_FIGURES
from mbench.report.figures import layout, questions, render_figures
from mbench.report.figures.ranks import Diagram
from mbench.report.figures.style import encode_figure, use_style
from mbench.report.figures.text import (
    LINE_HEIGHT,
    MAX_LINES,
    fit_labels,
    measure_height,
    measure_width,
)

FIGURES = {name: item for name, item in ALL_FIGURES.items() if name not in questions.FIGURES}
DATASETS = [*(f"set-{number}" for number in range(8)), "prostate-outcome"]
METHODS = [*(f"method-{number}" for number in range(14)), "shrunken-centroids"]
STEPS = ("none", "gain-ratio+mdl")
FOUR_CLASSES = (
    "Luminal A",
    "Luminal B, HER2 negative",
    "Basal-like triple negative carcinoma",
    "HER2",
)
SHAPES = {
    "1 set, 2 methods": {"preprocess": STEPS[1:], "info": {"positive": "tumour"}},
    "1 set, 15 methods, 4 classes": {
        "methods": METHODS,
        "preprocess": STEPS[1:],
        "classes": FOUR_CLASSES,
    },
    "9 sets, 15 methods": {
        "datasets": DATASETS,
        "methods": METHODS,
        "preprocess": STEPS,
        "repeats": 1,
    },
    "3 sets, long names": {
        "datasets": ["GSE12345_series_matrix_normalised_batch_corrected_final_v2", "W" * 90, "x"],
        "methods": ["sklearn.discriminant_analysis.LinearDiscriminantAnalysis", "knn", "svm"],
        "preprocess": ("none", "min-count+log-cpm+gain-ratio:k=10/50/200+mdl"),
        "classes": FOUR_CLASSES,
        "genes": [f"ENSG0000012{i:04}|a long description of protein kinase {i}" for i in range(40)],
        "failing": [("x", "knn")],
    },
}


def create_figures(results, names=FIGURES):
    with use_style():
        figures = {name: FIGURES[name][1](report.get_analysis(results)) for name in names}
    return {name: plot[0] for name, plot in figures.items() if plot}


def collect_texts(figure, monkeypatch):
    """Return each rendered text with its bounding box."""
    texts = []

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            texts.append((text.get_text(), text.get_window_extent(renderer)))

    with monkeypatch.context() as patch, use_style():
        patch.setattr(Text, "draw", record)
        figure.set_dpi(200)
        FigureCanvasAgg(figure)
        figure.draw(RendererAgg(1, 1, 200))
    return texts


@pytest.mark.parametrize("shape", SHAPES)
def test_text_is_not_overlapping_or_clipped(create_results, shape, monkeypatch):
    figures = create_figures(create_results(**SHAPES[shape], show_leak=True, calibrate=True))
    assert len(figures) >= 8
    for name, figure in figures.items():
        texts = collect_texts(figure, monkeypatch)
        assert figure.get_figwidth() in (layout.COLUMN_WIDTH, layout.PAGE_WIDTH)
        assert len(texts) > 5
        for text, box in texts:
            assert all(figure.bbox.contains(*corner) for corner in box.corners()), (name, text)
        for (one, a), (other, b) in itertools.combinations(texts, 2):
            is_disjoint = a.x1 <= b.x0 or b.x1 <= a.x0 or a.y1 <= b.y0 + 1 or b.y1 <= a.y0 + 1
            assert is_disjoint, (name, one, other)


@pytest.mark.parametrize(
    ("options", "absent"),
    [
        (
            {"datasets": DATASETS, "methods": METHODS[:3], "preprocess": STEPS, "show_leak": True},
            {"reliability"},
        ),
        (
            {"preprocess": STEPS, "calibrate": True},
            {"win-rates", "heat-map", "critical-difference", "leakage"},
        ),
        (
            {"datasets": DATASETS[:2], "design": "loo", "samples": 12},
            {"critical-difference", "leakage", "roc", "genes", "stability", "reliability"},
        ),
        ({"failing": [("colon", "c45"), ("colon", "svm")]}, set(FIGURES)),
    ],
)
def test_inapplicable_figures_are_omitted(create_results, options, absent):
    assert set(FIGURES) - set(create_figures(create_results(**options))) == absent


def get_marker_values(panel, marker):
    (line,) = (line for line in panel.lines if line.get_marker() == marker)
    return np.asarray(line.get_xdata()) / 100


def test_markers_match_the_scores_of_their_rows(create_results):
    results = create_results(methods=METHODS[:3], preprocess=STEPS[1:], show_leak=True)
    scores = results.scores.set_index(["leaky", "method"])
    figures = create_figures(
        results, ["scores", "leakage", "sensitivity-specificity", "accuracy-ppv"]
    )
    rows = [label.get_text() for label in figures["scores"].axes[0].get_yticklabels()]
    honest, leaky = scores.loc[False].loc[rows], scores.loc[True].loc[rows]
    assert honest["balanced_accuracy"].is_monotonic_decreasing
    for name, panel, marker, expected in [
        ("scores", 0, "o", honest["balanced_accuracy"]),
        ("leakage", 0, "o", honest["balanced_accuracy"]),
        ("leakage", 0, "D", leaky["balanced_accuracy"]),
        ("sensitivity-specificity", 0, "o", honest["sensitivity_of_normal"]),
        ("sensitivity-specificity", 1, "D", honest["specificity_of_tumour"]),
        ("accuracy-ppv", 1, "o", honest["accuracy"]),
        ("accuracy-ppv", 1, "D", honest["ppv_of_tumour"]),
    ]:
        assert get_marker_values(figures[name].axes[panel], marker) == pytest.approx(
            expected.to_numpy()
        )


def test_area_under_stability_curve_equals_mean_gene_count(create_results):
    results = create_results(preprocess=STEPS)
    (line,) = create_figures(results, ["stability"])["stability"].axes[0].lines
    area = np.diff(line.get_xdata()) @ line.get_ydata()[1:] / 100
    gene_counts = [len(fit.genes) for fit in results.fits if fit.genes is not None]
    assert area == pytest.approx(np.mean(gene_counts))


def test_cliques_span_ranks_within_the_critical_difference():
    ranks = {"a": 1.0, "b": 1.5, "c": 2.4, "d": 4.0}
    assert Diagram("", ranks, 1.0, significant=True).find_cliques() == [(1.0, 1.5), (1.5, 2.4)]
    assert Diagram("", ranks, 1.0, significant=False).find_cliques() == [(1.0, 4.0)]


@given(st.lists(st.text("aW -.", min_size=1, max_size=150), max_size=4), st.floats(0.8, 2.1))
def test_labels_fit_the_width(names, width):
    labels = fit_labels(names, width)
    assert measure_width(*labels) <= width + 0.1
    assert measure_height(*labels) <= MAX_LINES * LINE_HEIGHT


def test_truncated_labels_stay_distinct():
    names = [f"{'a' * 200}{middle}{'z' * 200}" for middle in "12"]
    assert len(set(fit_labels(names, 1))) == 2


def test_svg_escapes_names(markup_files):
    svgs = [content for name, content in markup_files.items() if name.endswith(".svg")]
    assert len(svgs) == len(FIGURES)
    texts = []
    for svg in svgs:
        root = ElementTree.fromstring(svg)
        assert not {"script", "img", "image", "a"} & {e.tag.split("}")[-1] for e in root.iter()}
        texts += [text.strip() for text in root.itertext()]
    assert r"$\frac{1$ \input{x} 50% #1 ^~" in texts


def test_files_ignore_user_rcparams_and_fit_a_column(create_results):
    def render_files():
        figures = render_figures(
            report.get_analysis(create_results(info={"positive": "tumour"})), ["pdf"]
        )
        return {name: content for _, _, files in figures for name, content in files.items()}

    expected = render_files()
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        assert render_files() == expected
        assert mpl.rcParams["font.size"] == 30
    for name, content in expected.items():
        if name.endswith(".pdf"):
            points = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1])
            assert points / 72 * 25.4 == pytest.approx(183 if "time" in name else 89, abs=0.5)
            assert b"/Type3" not in content


def test_differences_and_times_match_the_scores(create_results):
    results = create_results(DATASETS, METHODS[:4])
    means = (
        results.scores.groupby("method")["balanced_accuracy"].mean().sort_values(ascending=False)
    )
    figures = create_figures(results, ["differences", "time", "win-rates"])
    lines = (line for line in figures["differences"].axes[0].lines if line.get_marker() == "o")
    points = sorted((y, x) for line in lines for x, y in line.get_xydata())
    assert [x / 100 for _, x in points] == pytest.approx(list(means - means.max()))
    points = sorted(
        tuple(point) for line in figures["time"].axes[0].lines for point in line.get_xydata()
    )
    np.testing.assert_allclose(points, [(0.01 * 2**i, 100 * means[METHODS[i]]) for i in range(4)])
    table = results.scores.pivot(index="dataset", columns="method", values="balanced_accuracy")
    gains = (table[means.index[0]] - table[means.index[1]]).round(9)
    expected = (gains > 0).mean() + (gains == 0).mean() / 2
    assert figures["win-rates"].axes[0].collections[0].get_array()[0, 1] == pytest.approx(
        100 * expected
    )


def test_roc_legend_gives_the_auc(create_results):
    results = create_results()
    legend = create_figures(results, ["roc"])["roc"].axes[0].get_legend()
    aucs = results.scores.sort_values("balanced_accuracy", ascending=False)["auc"]
    assert [text.get_text() for text in legend.get_texts()] == [f"AUC {auc:.2f}" for auc in aucs]


def test_confusion_figure_grows_no_faster_than_the_classes(create_results):
    def measure_size(count):
        results = create_results(
            methods=["m"], classes=list(map(str, range(count))), samples=4 * count, repeats=1
        )
        with use_style():
            return len(encode_figure(create_figures(results, ["confusion"])["confusion"], "svg"))

    assert measure_size(120) < 4 * measure_size(30)
