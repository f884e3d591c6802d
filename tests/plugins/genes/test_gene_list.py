import copy

import numpy as np
import pandas as pd
import pytest

from mbench import InputError, Matrix
from mbench_genes.gene_list import GeneList

NAMES = ["TP53", "HLA.DRA", "ENSG00000141510.16", "EGFR|1956", "X1007_s_at", "1", "2", "Myc", "MYC"]
FRAME = pd.DataFrame(np.arange(18.0).reshape(2, 9), columns=NAMES)
pytestmark = pytest.mark.filterwarnings("error")


def create_step(directory, text, name="list.txt", **parameters):
    (directory / name).write_text(text, encoding="utf-8")
    return GeneList(str(directory / name), **parameters)


@pytest.mark.parametrize(
    "text",
    [
        "MYC\nTP53\n",
        "\ufeffGene Symbol\r\n MYC \r\n\r\ntp53\r\nMYC\r\n",
        "# comment\nMYC, TP53",
        "MYC TP53",
        '"","x"\n"1","MYC"\n"2","TP53"\n',
        "rank\tgene\tweight\n1\tMYC\t0.5\n2\tTP53\t-1\n",
    ],
)
def test_list_layouts(tmp_path, text):
    assert create_step(tmp_path, text).fit(FRAME).columns_.tolist() == [8, 0]


def test_gmt_file(tmp_path):
    step = create_step(tmp_path, "SET\tdescription\tMYC\tTP53\n", "set.gmt")
    assert step.fit(FRAME).columns_.tolist() == [8, 0]


def test_names_match_across_conventions(tmp_path):
    step = create_step(tmp_path, "HLA-DRA\nENSG00000141510\negfr\n1007_s_at\n")
    assert step.fit(FRAME).columns_.tolist() == [1, 2, 3, 4]


def test_partial_overlap_warns(tmp_path):
    with pytest.warns(UserWarning, match="1 of the 2 genes in list.txt. Absent: KRAS"):
        create_step(tmp_path, "KRAS\nTP53\n").fit(FRAME)


@pytest.mark.parametrize("text", ["KRAS\nBRAF\n", "", "\n# comment\n"])
def test_list_without_matches_is_rejected(tmp_path, text):
    with pytest.raises(InputError) as error:
        create_step(tmp_path, text).fit(FRAME)
    assert error.value.parameter == "file"


@pytest.mark.parametrize("file", [None, "absent.txt", "."])
def test_unreadable_file_is_rejected_before_fit(file):
    with pytest.raises(InputError) as error:
        GeneList(file).check_parameters()
    assert error.value.parameter == "file"


def test_copy_needs_no_file_and_takes_gene_names(tmp_path):
    prototype = create_step(tmp_path, "MYC\nTP53\n")
    prototype.check_parameters()
    (tmp_path / "list.txt").unlink()
    step, matrix = copy.copy(prototype), Matrix.from_array(FRAME.to_numpy())
    with pytest.raises(ValueError, match="name of each column"):
        step.fit(matrix)
    step.gene_names = NAMES
    assert step.fit(matrix).columns_.tolist() == [8, 0]


def test_draws_are_seeded_and_have_size_of_overlap(tmp_path):
    steps = [
        create_step(tmp_path, "MYC\nTP53\nKRAS", draw=d % 5, random_state=1) for d in range(10)
    ]
    draws = [frozenset(step.fit(FRAME).columns_) for step in steps]
    assert draws[:5] == draws[5:]
    assert {len(draw) for draw in draws} == {2}
    assert len(set(draws)) > 2
