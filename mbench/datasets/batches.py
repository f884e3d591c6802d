"""Detection of a batch that is confounded with the class."""

import math
import re
from collections.abc import Sequence, Set

import numpy as np

from mbench.core.arrays import Ints
from mbench.core.dataset import Dataset
from mbench.datasets.design import encode_levels, find_class, get_training_rows
from mbench.datasets.similarity import MIN_RESEMBLANCE, measure_resemblance
from mbench.io.inference import column_roles
from mbench.io.values import Cells, is_number, unify_spellings

ALPHA = 0.05
# Cramér's V from which a batch gets its baseline, and from which it also gets a warning.
MIN_BASELINE_V, MIN_WARNING_V = 0.3, 0.5
# From this V, too few samples separate a column's effect on expression from the class's.
MIN_COINCIDENT_V = 0.9
# A batch is recorded for almost every sample, unlike a subtype or a clinical finding.
MAX_MISSING_FRACTION = 0.1
_BATCH_WORDS = (
    r"batch|study|cohort|data_?set|series|project|experiment|trial|platform|instrument|scanner"
    r"|sequencer|machine|run|lane|flow_?cell|plate|slide|lot|kit|chemistry|protocol|operator"
    r"|technician|hospital|clinic|cent(er|re)|institut(e|ion)|lab(oratory)?|facility|biobank"
    r"|country|tss|gse|gpl|studie|[eé]tude|estudio|[ck]ohorte|plattform|plateforme|klinik"
    r"|krankenhaus|h[oô]pital|zentrum|centro|lote|charge|standort|ospedale"
    r"|labor(atoire|atorio)?"
)
_BATCH_NAME = re.compile(
    rf"(\w*_)?({_BATCH_WORDS}|(source|collection|study|clinical)_site|data_source"
    r"|(scan|run|seq\w*|process\w*|extraction|hyb\w*|submission)_(date|day|year))"
    r"(_?(id|name|no|nr|num|number|code|accession|model|type|version|of_origin|\d+))?(_ch\d)?"
)
_BATCH_VALUE = re.compile(rf"({_BATCH_WORDS}|site|e-[a-z]{{4}}|[sed]rp|prjna)[-_ ]?(\d+|[a-z])")
_PHENOTYPE = re.compile(
    r"type|stage|grade|histolog|patholog|diagnos|status|tissue|class|cluster|cms|pam50|respon|recist"
    r"|source_name|characteristics|description|^(y?[pc])?[tnm]$",
    re.IGNORECASE,
)
_PHENOTYPE_VALUE = re.compile(
    r"lum(inal)?[-_ ]?[ab]?|basal.*|cms\d|mesenchymal|proneural|(stage|grade).*|[pc]t[0-4a].?"
    r"|(fe)?male|pos(itive)?|neg(ative)?|tumou?r|normal|control|healthy",
    re.IGNORECASE,
)
_BOOLEAN_CODES = ({"0", "1"}, {"-1", "1"}, {"no", "yes"}, {"n", "y"}, {"false", "true"}, {"f", "m"})


def is_batch_column(name: str, cells: Cells) -> bool:
    """Test whether the name, or every value, denotes a study, platform, site or processing run."""
    words = column_roles.normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
    if column_roles.has_role(name, "batch") or _BATCH_NAME.fullmatch(words):
        return True
    return any(cells) and all(_BATCH_VALUE.fullmatch(cell.lower()) for cell in cells if cell)


def is_phenotype_column(name: str) -> bool:
    has_role = column_roles.has_role(name, "class", "outcome", "trait", "record")
    return has_role or bool(_PHENOTYPE.search(name))


def find_confounded_batch(data: Dataset) -> tuple[str, float] | None:
    """Return the batch-like annotation most associated with the class, and its Cramér's V.

    A column of any other name is batch-like if expression follows it rather than the class, or
    if it coincides with the class and is not a recoding of the label.
    """
    rows, strengths = get_training_rows(data), {}
    for name, cells in data.annotations.items():
        is_batch = is_batch_column(name, cells)
        if name in data.covariates or 2 * len(set(cells)) > len(cells) + 1:
            continue
        if not is_batch and (is_phenotype_column(name) or column_roles.has_role(name, "patient")):
            continue
        values = unify_spellings(cells)[0]
        if all(find_class(value, data.classes) for value in set(values) if value):
            continue
        levels = encode_levels(values)
        strength = compute_cramers_v(levels[rows], data.y[rows])
        if strength >= MIN_BASELINE_V and (is_batch or _may_be_batch(data, values, strength)):
            strengths[name] = strength
    return max(strengths.items(), key=lambda item: item[1], default=None)


def compute_cramers_v(levels: Ints, y: Ints) -> float:
    """Return Cramér's V, or 0 if the chi-squared test finds no association."""
    _, rows, row_sums = np.unique(levels, return_inverse=True, return_counts=True)
    _, columns, column_sums = np.unique(y, return_inverse=True, return_counts=True)
    height, width = len(row_sums), len(column_sums)
    if min(height, width) < 2:
        return 0
    from scipy.special import chdtrc

    cells, counts = np.unique(rows * width + columns, return_counts=True)
    phi2 = (counts**2 / (row_sums[cells // width] * column_sums[cells % width])).sum() - 1
    if chdtrc((height - 1) * (width - 1), len(y) * max(phi2, 0)) > ALPHA:
        return 0
    return math.sqrt(phi2 / (min(height, width) - 1))


def _may_be_batch(data: Dataset, cells: Cells, strength: float) -> bool:
    """Test a column whose name has no known meaning. `strength` is its Cramér's V."""
    levels, values = encode_levels(cells), {cell.lower() for cell in cells if cell}
    if np.mean(levels < 0) > MAX_MISSING_FRACTION or any(map(_PHENOTYPE_VALUE.fullmatch, values)):
        return False
    # With several values in each class, the donor test decides. Numbers may be a finer grading.
    class_count = len(np.unique(data.y))
    max_count = class_count if all(map(is_number, values)) else 2 * class_count - 1
    if strength >= MIN_COINCIDENT_V and len(values) <= max_count:
        return not _is_recoded_label(values, data.classes)
    return _explains_class_effect(data, levels)


def _is_recoded_label(values: Set[str], classes: Sequence[str]) -> bool:
    """Test for a Boolean code, or for values that abbreviate or contain the names of `classes`."""
    names = [name.lower() for name in classes]
    is_abbreviated = all(any(name.startswith(value) for name in names) for value in values)
    has_name = any(len(name) > 2 and name in value for name in names for value in values)
    return values in _BOOLEAN_CODES or is_abbreviated or has_name


def _explains_class_effect(data: Dataset, levels: Ints) -> bool:
    """Test whether expression differs by level within classes, but not by class within levels."""
    is_known = levels >= 0
    pairs = np.unique(np.column_stack([levels, data.y])[is_known], axis=0)
    if len(pairs) == levels.max() + 1:
        return False  # Each level has one class, as a subtype does, so there is nothing to compare.
    if measure_resemblance(data, levels, data.y) < MIN_RESEMBLANCE:
        return False
    classes = np.where(is_known, data.y.astype(np.intp), -1)
    return measure_resemblance(data, classes, np.maximum(levels, 0)) < MIN_RESEMBLANCE
