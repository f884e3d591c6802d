"""User-defined catalogs."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mbench
import mbench_cancer
from mbench import InputError
from mbench.cli import run
from mbench.datasets.sources import load_datasets
from mbench.registry.discovery import Entry, Registry

BUILTIN_CATALOG = mbench_cancer.mbench_datasets()["colon"].catalog
FILES = {
    "rows.csv": "id,g1,g2,status\ns1,1.5,2,ill\ns2,3,-99,well\ns3,5,6,ill\ns4,7,8,well\n",
    "genes.tsv": "gene\ts1\ts2\ts3\ts4\ng1\t1.5\t3\t5\t7\ng2\t2\t-99\t6\t8\n",
    "sheet.csv": "sample,status,sex\ns4,well,f\ns3,ill,f\ns2,well,m\ns1,ill,m\n",
    "names.txt": "TP53 \r\n\r\nBRCA1\r\n",
}
CATALOG = """
[datasets.rows]
description = "Samples in rows"
file = "rows.csv"
label = "status"
classes = ["well", "ill"]
positive = "ill"
citation = "Us (2020)"
family = "local"
notes = ["Pilot data."]

[datasets.genes]
file = "genes.tsv"
genes-in = "rows"
labels = "sheet.csv"
label = "sex"
missing = -99
gene_names = "names.txt"

[datasets.zipped]
file = "all.zip"
member = "in/rows.csv"
label = "status"

[suites]
local = ["rows", "genes"]
wider = ["local", "rows", "leukemia-38"]
"""


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    """A catalog in a subdirectory of the working directory."""
    monkeypatch.chdir(tmp_path)
    (directory := Path("study")).mkdir()
    for name, text in (FILES | {"datasets.toml": CATALOG}).items():
        (directory / name).write_bytes(text.encode())
    with zipfile.ZipFile(directory / "all.zip", "w") as archive:
        archive.writestr("in/rows.csv", FILES["rows.csv"])
    return directory / "datasets.toml"


def test_options_apply_per_dataset(catalog):
    rows, genes, zipped = (mbench.load(n, catalog=catalog) for n in ("rows", "genes", "zipped"))
    assert rows.X.tolist() == zipped.X.tolist() == [[1.5, 2], [3, -99], [5, 6], [7, 8]]
    assert (list(rows.classes), rows.y.tolist()) == (["well", "ill"], [1, 0, 1, 0])
    assert (rows.name, rows.positive, rows.family) == ("rows", "ill", "local")
    assert (rows.citation, rows.notes[0]) == ("Us (2020)", "Pilot data.")
    np.testing.assert_array_equal(genes.X, [[1.5, 2], [3, np.nan], [5, 6], [7, 8]])
    assert (list(genes.classes), genes.y.tolist()) == (["f", "m"], [1, 1, 0, 0])
    assert genes.genes == ["TP53", "BRCA1"]


@pytest.mark.parametrize("curated", [False, True])
def test_classes_are_renamed_and_samples_filtered_and_grouped(catalog, curated):
    sheet = "sample,dead,site\ns1,1,a\ns2,0,a\ns3,1,a\ns4,0,b\n"
    catalog.with_name("sheet.csv").write_text(sheet)
    catalog.write_text("""
        [datasets.x]
        file = "genes.tsv"
        genes_in = "rows"
        labels = "sheet.csv"
        label = "dead"
        class_names = { 0 = "alive", 1 = "dead" }
        classes = ["dead", "alive"]
        positive = "dead"
        where = { site = ["a"] }
        replicates = [["s1", "s3"]]
        normalize = "log2"
        shape = [3, 2]
        class_sizes = [2, 1]
    """)
    entry = mbench.read_catalog(catalog, curated=curated)["x"]
    data = entry()
    assert data.X.tolist() == [[1.5, 2], [3, -99], [5, 6]]
    assert (data.classes, data.y.tolist(), data.positive) == (["dead", "alive"], [0, 1, 0], "dead")
    assert (data.groups, data.normalization) == (["s1", "s2", "s1"], "log2")
    assert (entry.metadata.shape, entry.metadata.classes) == ((3, 2), {"dead": 2, "alive": 1})


@pytest.mark.parametrize("curated", [False, True])
def test_only_a_users_entry_gets_inference_and_the_audit(catalog, curated):
    y = np.arange(20) % 2
    counts = np.random.default_rng(0).negative_binomial(1, 0.01, (20, 2000))
    header = ",".join(["status", "copy", *(f"g{index}" for index in range(2000))])
    values = np.column_stack([y, y, counts])
    np.savetxt(catalog.with_name("rows.csv"), values, "%d", ",", header=header, comments="")
    catalog.write_text(DATASET + 'genes_in = "columns"')
    registry = Registry()
    registry.add(Entry("datasets", "x", mbench.read_catalog(catalog, curated=curated)["x"], ""))
    [data] = load_datasets(["x"], mbench.Reading(), registry)
    assert ("copy" in data.genes, data.normalization is None) == (curated, curated)


def test_nested_suites_are_deduplicated(catalog, capsys):
    assert run(["fetch", "wider", "--catalog", str(catalog)]) == 0
    assert re.findall(r"^\S+(?=: )", capsys.readouterr().out, re.M) == [
        "rows",
        "genes",
        "leukemia-38",
    ]


def test_the_working_directory_is_searched(catalog, monkeypatch):
    monkeypatch.chdir(catalog.parent)
    assert (
        mbench.load("rows").X.shape == mbench.load("rows", catalog=catalog.name).X.shape == (4, 2)
    )


def test_an_edited_file_is_read_again(catalog):
    mbench.load("rows", catalog=catalog)
    catalog.with_name("rows.csv").write_text(FILES["rows.csv"].replace("1.5", "2.5"))
    assert mbench.load("rows", catalog=catalog).X[0, 0] == 2.5


def test_catalog_with_bom_and_crlf(catalog):
    catalog.write_bytes(CATALOG.replace("\n", "\r\n").encode("utf-8-sig"))
    assert mbench.load("rows", catalog=catalog).positive == "ill"


def test_invalid_default_catalog_is_ignored_with_a_warning(catalog, caplog):
    Path("datasets.toml").write_text("[general]\nresolution = 512\n")
    assert mbench.load("leukemia-38").X.shape == (38, 5000)
    assert "datasets.toml: Unknown key 'general'" in caplog.text


def test_copy_of_builtin_catalog_conflicts_only_where_it_differs(catalog):
    catalog.write_text(BUILTIN_CATALOG.read_text().replace('"leukemia-38.gz"', '"other.gz"'))
    assert mbench.load("srbct", catalog=catalog).X.shape == (83, 2308)
    with pytest.raises(InputError, match=r"claimed by microarray-bench and study.datasets\.toml"):
        mbench.load("leukemia-38", catalog=catalog)


DATASET = '[datasets.x]\nfile = "rows.csv"\nlabel = "status"\n'
REMOTE = f'url = "http://127.0.0.1/x"\nsha256 = "{"0" * 64}"\n'


@pytest.mark.parametrize(
    ("text", "parameter", "value"),
    [
        ("[datasets.x]", "file", None),
        ('[datasets.x]\nfile = "http://127.0.0.1/x.csv"', "file", "http://127.0.0.1/x.csv"),
        ('[datasets.x]\nstored = "rows.csv"', "stored", None),
        ('[datasets.x]\nfile = "rows.csv"\nmember = "a.csv"', "member", "a.csv"),
        (DATASET + "positive = 1", "positive", 1),
        (DATASET + 'classes = "ill,well"', "classes", "ill,well"),
        (DATASET + 'genes-in = "cols"', "genes_in", "cols"),
        (DATASET + 'task = "survival"', "task", "survival"),
        (DATASET + "shape = [4]", "shape", [4]),
        (DATASET + "shape = [4, 3]", "shape", [4, 3]),
        (DATASET + "class_sizes = [2, 2]", "class_sizes", [2, 2]),
        (DATASET + 'classes = ["ill", "well"]\nclass_sizes = [3, 1]', "class_sizes", [3, 1]),
        (DATASET + 'class_names = { ill = "well" }', "class_names", {"ill": "well"}),
        (DATASET + 'class_names = { 0 = "well" }', "class_names", {"0": "well"}),
        (DATASET + 'where = { site = "a" }', "where", {"site": "a"}),
        (DATASET + 'where = { site = ["a"] }', "where", "site"),
        (DATASET + 'replicates = [["s1", "s9"]]', "replicates", "s9"),
        (DATASET + 'replicates = [["s1", "s2"], ["s2", "s3"]]', "replicates", "s2"),
        (DATASET + 'gene_names = "sheet.csv"', "gene_names", 5),
        (DATASET + 'gene_names = "names.txt"\ngene_pattern = "("', "gene_pattern", "("),
        (DATASET + 'gene_names = "names.txt"\ngene_pattern = "x"', "gene_pattern", "x"),
        (DATASET + '[suites]\nx = ["srbct"]', None, "x"),
        ("[suites]\nx = []", None, []),
        ('[datasets]\nx = "rows.csv"', None, "rows.csv"),
        ('[files."../x"]\n' + REMOTE, None, "../x"),
        ("[files.x]\n" + REMOTE.replace("http", "file"), "url", "file://127.0.0.1/x"),
        ("[files.x]\n" + REMOTE.replace("00", "0"), "sha256", "0" * 32),
    ],
)
def test_error_has_the_invalid_key_and_value(catalog, text, parameter, value):
    catalog.write_text(text)
    with pytest.raises(InputError) as caught:
        mbench.load("x", catalog=catalog)
    assert (caught.value.parameter, caught.value.value) == (parameter, value)
    assert "study" in caught.value.source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[datasets.x]\nfile = rows.csv", r"Invalid TOML.*line 2"),
        ('[datasets.x]\nfile = "C:\\Users\\x.csv"', "single quotes"),
        ('[x]\nfile = "rows.csv"', r"under \[datasets.NAME\]"),
        ('[datasets.x.1]\nfile = "rows.csv"', "A name with a dot needs quotes"),
        ("", "is empty"),
        ('[datasets.x]\nfile = "absent.csv"', r"absent\.csv, which does not exist"),
        ('[datasets.x]\nfile = "~no-such-user/x.csv"', "does not exist"),
        ('[datasets.x]\nfile = "all.zip"\nmember = "rows.csv"', r"mean 'in/rows\.csv'"),
        (DATASET.replace("status", "state"), 'write: label = "'),
        (DATASET + 'postive = "ill"', "Did you mean 'positive'"),
        (DATASET + 'positive = "sick"', r'(?s)\[datasets.x\].*sick.*write: positive = "'),
        (DATASET + 'genes_in = "rows"\ngenes-in = "columns"', "occurs twice"),
        ('[suites]\nx = ["y"]\ny = ["x"]', "contains itself: x > y > x"),
        ('[suites]\nx = ["srbtc"]', "Suite 'x'.*Did you mean 'srbct'"),
    ],
)
def test_error_describes_the_location_or_the_fix(catalog, text, message):
    catalog.write_text(text)
    with pytest.raises(InputError, match=message):
        mbench.load("x", catalog=catalog)


def test_catalog_entry_is_callable(catalog):
    assert mbench.read_catalog(catalog)["rows"]().X.shape == (4, 2)


def test_list_does_not_import_numpy():
    code = "import sys, mbench.cli; mbench.cli.run(['list']); sys.exit('numpy' in sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout
    assert b"srbct" in output


def test_member_larger_than_memory_is_not_extracted(catalog, monkeypatch):
    with zipfile.ZipFile(catalog.with_name("all.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in/rows.csv", bytes(5_000_000))
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10))
    with pytest.raises(InputError, match=r"all\.zip: Cannot extract.*memory"):
        mbench.load("zipped", catalog=catalog)
