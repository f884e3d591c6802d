"""The naming style of a table's features, and how far one name departs from it."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Literal

from mbench.io.inference.column_roles import (
    ANNOTATION_ROLES,
    are_gene_names,
    has_role,
    is_gene_id,
    normalize_name,
)

type Style = Literal["ids", "symbols", "descriptions"]

# The feature counts from which a style shows that a table holds genes, and is not a coincidence.
MIN_ID_COUNT, MIN_NAMED_COUNT, MIN_NUMBERED_COUNT = 8, 20, 100
MAX_ANNOTATIONS, MAX_WORDS = 300, 50
MAX_RARE_COUNT, MAX_RARE_FRACTION, SUBSAMPLE_SIZE = 3, 0.005, 500
MAX_WORD_FRACTION, MAX_WORD_GAP = 0.1, 2
DATE = re.compile(
    r"^(\d\d?[-/. ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)([-/ ]\d+)?"
    r"|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{2,4})$",
    re.IGNORECASE | re.MULTILINE,
)
_DIGITS = re.compile(r"\d+")
_SYMBOL = re.compile(r"[A-Za-z][A-Za-z0-9().:@'-]{0,19}")
_NUMBERED_SYMBOL = re.compile(
    r"[A-Z][A-Z-]*(orf)?\d[A-Z0-9.-]*(orf\d+)?|[A-Z][a-z]{1,5}\d+[a-z]?\d*"
)
# TCGA's TP53|7157, DepMap's TP53 (7157), and the ids of miRBase, yeast and UniProt.
_ACCESSION = re.compile(
    r"\S+\|\d+|[A-Z][\w.-]* \(\d+\)|(?i:([a-z]{3}[-.])?(mir|let)[-.]?\d\S*)"
    r"|Y[A-P][LR]\d{3}[WC](-[A-Z])?|[OPQ]\d[A-Z\d]{3}\d(-\d+)?"
)
_PANEL_SYMBOL = re.compile(r"[A-Z][A-Z0-9-]{1,9}")
_WORD = re.compile(r"\D*[^\W\dA-Z]\D*|.*[a-z]{3}.*[_ ].*")
# Few symbols have seven letters, no digit, and the syllables of a word.
_LONG_WORD = re.compile(r"(?!.*[^aeiouy]{4})[a-z]{7,}", re.IGNORECASE)
# Real features whose names look like words, or unlike the other names of their table.
_UNUSUAL_GENE = re.compile(
    r"(?i:.*_(r|sn|sno)?rna|.*_srp|vault|sno\w+|(5|5.8|7|18|28)s\w?|ercc.\d+|row \d+|.*///.*"
    r"|affx.*|(.*[-_ ])?(gene|probe|marker|control|transgene)([-_ ]?\w?\d*)?"
    r"|e?[gycr]fp|mcherry|tdtomato|dsred|cre|luc(iferase)?|lacz|[a-z]{3}-(mir|let)-.*"
    r"|xist|alb|hbb|ins|vim|pgr|afp|kit|met|ret|alk|braf|[nh]ras|mycn|fos|jun|tnf|ifng|mpo|ttn|apc"
    r"|gfap|epcam|ptprc|vwf|lyz|apoe|vegfa|tert|ar|atm|vhl|mgmt|pcna|des|crp)"
)
_CLINICAL_TERM = re.compile(
    r"^(?:OS|DSS|[PD]FI|[PDR]FS|DMFS|BCSS|PCR|RCB|RIN[Ee]?|DV200|PMI|BMI|TMB|MSI|HRD|NPI|IPI|ECOG"
    r"|KPS|TNM|ROR|GGI|PAM50|(?:PC|UMAP|tSNE|SV)_?\d\d?"
    r"|PSA|LDH|CEA|WBC|CA[-_ .]?(?:125|19[-_.]?9|15[-_.]?3)|eGFR|HbA1c"
    r"|(?i:ki[-_ .]?67|age|sex|gender|stage|grade|score|risk|purity|time|status))$",
    re.MULTILINE,
)
_CLINICAL_WORD = re.compile(
    r"(.*_)?(age|score|risk|index|size|weight|height|purity|ploidy|percent|pct|fraction|ratio|dose"
    r"|depth|reads|n(count|feature)|censor\w*|death|dead|died|recurrence|smoking|smoker)"
    r"(_.*|\d+)?"
)
_CHARACTER_CLASSES = str.maketrans(
    {
        **dict.fromkeys(string.punctuation, None),
        **dict.fromkeys(string.ascii_lowercase, "a"),
        **dict.fromkeys(string.ascii_uppercase, "A"),
        **dict.fromkeys(string.digits, "0"),
        **dict.fromkeys(" _", "_"),
    }
)


class NameEvidence(IntEnum):
    """How strongly a name suggests that its column is not a gene."""

    GENE_ID = -1  # An accession, or one of a numbered series: certainly a feature.
    CONFORMING = 0
    UNUSUAL = 1
    WORD = 2


class GeneNames:
    """The names of a table's numeric columns, most of which are features."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        start, stop = _find_gene_span(names)
        margin, self._gene_count = (stop - start) // 5, stop - start
        self._core_slice = slice(start + margin, stop - margin)  # Annotations stand at the edges.
        self._core = names[self._core_slice]
        self._subsample = self._core[:: len(self._core) // SUBSAMPLE_SIZE + 1]

    @cached_property
    def style(self) -> Style | None:
        """How the genes are named, or None if the names do not suggest genes."""
        count, names = self._gene_count, self._subsample
        if count >= MIN_ID_COUNT and 2 * sum(map(_is_accession, names)) > len(names):
            return "ids"
        if count < MIN_NAMED_COUNT:
            return "symbols" if count >= MIN_ID_COUNT and _is_symbol_panel(names) else None
        if series := self._series:
            is_gene_series = bool(re.fullmatch(r"[A-Z]{3,}0|(?i:g|probe|protein)[-_. ]?0", series))
            if series == "0":  # Entrez ids are unevenly spaced, unlike column numbers.
                numbers = [int(name) for name in names if name.isdecimal()]
                is_gene_series = 2 * len({b - a for a, b in pairwise(numbers)}) > len(numbers)
            return "ids" if is_gene_series or count >= MIN_NUMBERED_COUNT else None
        symbols = [name for name in names if _SYMBOL.fullmatch(name) or is_gene_id(name)]
        numbered = [name for name in symbols if _get_stem(name) != name]
        # The numbered variables of an ordinary table, such as x1 and y1, have few stems.
        is_varied = 4 * len(set(map(_get_stem, numbered))) > len(numbered) > len(names) / 4
        # Fly symbols are short, with few digits, and both capitalised and not.
        short = [name for name in symbols if len(name) <= 6]
        cases = (sum(map(has_case, short)) for has_case in (str.islower, str.istitle))
        is_varied |= len(short) >= 0.8 * len(names) and min(cases) >= 0.1 * len(names)
        is_varied |= _is_symbol_panel(names)
        if len(symbols) >= 0.8 * len(names) and (is_varied or count >= 2 * MIN_NUMBERED_COUNT):
            return "symbols"
        is_phrase = sum(_count_words(name) >= 3 and "_" not in name for name in names)
        return "descriptions" if 2 * is_phrase > len(names) else None

    def is_atypical(self, column: int) -> bool:
        """Test whether almost no other name has the same mix of case, digits and separators."""
        return self._shapes[column] in self._rare_shapes

    def find_unusual(self) -> list[int]:
        """Return the columns whose names are atypical or are clinical terms."""
        rare, terms = self._rare_shapes, set(_CLINICAL_TERM.findall(self._text))
        if not rare and not terms:
            return []
        pairs = enumerate(zip(self.names, self._shapes, strict=True))
        return [j for j, (name, shape) in pairs if shape in rare or name in terms]

    def is_plain_word(self, column: int) -> bool:
        """Test for a word with no clinical meaning, which may name a gene, as `white` does."""
        name = self.names[column]
        is_clinical = _CLINICAL_TERM.fullmatch(name) or _has_clinical_word(name)
        return name.isascii() and name.isalpha() and not is_clinical

    def rate_name(self, column: int) -> NameEvidence:
        name = self.names[column]
        is_unnamed = not re.search(r"[^\W\d_]", name) or DATE.match(name)
        if is_unnamed or _is_accession(name) or _get_stem(name) == self._series:
            return NameEvidence.GENE_ID
        if _CLINICAL_TERM.fullmatch(name):
            return NameEvidence.WORD
        if len(name) == 1:  # The tumour stages T, N and M, but also a few genes.
            return NameEvidence.UNUSUAL
        is_phrase = self.style == "descriptions" and _count_words(name) >= 3
        if is_phrase or _UNUSUAL_GENE.fullmatch(name):
            return NameEvidence.CONFORMING
        if not self.is_atypical(column) and not self._is_pure_series:
            is_long_word = _LONG_WORD.fullmatch(name) and self._has_few_long_words
            return NameEvidence.UNUSUAL if is_long_word else NameEvidence.CONFORMING
        if len(name) > 2 and _has_clinical_word(name):
            return NameEvidence.WORD
        if _NUMBERED_SYMBOL.fullmatch(name):
            return NameEvidence.CONFORMING
        if re.fullmatch(r"[A-Z.-]+|[A-Z][a-z]{1,5}|..", name):  # Possibly a symbol.
            is_symbol = (
                self.style == "symbols" and name[0].isupper() and (name.isupper() or len(name) <= 3)
            )
            return NameEvidence.CONFORMING if is_symbol else NameEvidence.UNUSUAL
        is_word = self.style is not None and not re.search(r"\d", name)
        return NameEvidence.WORD if is_word else NameEvidence.UNUSUAL

    def find_annotations(self, text: Set[int], invalid: Iterable[int]) -> list[int]:
        """Find the numeric annotations, given the `text` columns and those with `invalid` numbers.

        They stand among the text columns at an edge, or have both a word's name and some text.
        """
        if self.style is None:
            return []
        found = [j for j in invalid if j not in text and self.rate_name(j) == NameEvidence.WORD]
        count, width = len(self.names), min(len(self.names) // 2, MAX_ANNOTATIONS)
        for side in (range(width), range(count - 1, count - width - 1, -1)):
            pending: list[int] = []
            gene_count, ends = 0, [i for i, j in enumerate(side) if j in text or j in found]
            for index, j in enumerate(side[: max(ends, default=-1) + 1]):
                if index in ends:
                    if 3 * gene_count <= index:
                        found, pending = [*found, *pending], []
                    continue
                rating = self.rate_name(j)
                gene_count += rating <= NameEvidence.CONFORMING
                is_symbol = not rating and _NUMBERED_SYMBOL.fullmatch(self.names[j])
                pending += [] if rating == NameEvidence.GENE_ID or is_symbol else [j]
        return found

    @cached_property
    def _series(self) -> str | None:
        """The stem of most names, such as `V0` for V1, V2 and so on."""
        stems = Counter(map(_get_stem, self._subsample)).most_common(1)
        return next((stem for stem, count in stems if count >= 0.8 * len(self._subsample)), None)

    @cached_property
    def _is_pure_series(self) -> bool:
        """Whether the series covers the edges too, apart from a few names."""
        if self._series is None:
            return False
        stems = _get_stem(self._text).split("\n")
        return len(stems) - stems.count(self._series) <= MAX_RARE_COUNT

    @cached_property
    def _has_few_long_words(self) -> bool:
        count = sum(bool(_LONG_WORD.fullmatch(name)) for name in self._subsample)
        return self.style == "symbols" and count <= MAX_WORD_FRACTION / 4 * len(self._subsample)

    @cached_property
    def _text(self) -> str:
        if (text := "\n".join(self.names)).count("\n") < len(self.names):
            return text
        return "\n".join([name.replace("\n", " ") for name in self.names])

    @cached_property
    def _shapes(self) -> list[frozenset[str]]:
        lines = self._text.translate(_CHARACTER_CLASSES).split("\n")
        shapes = {line: frozenset(line) for line in set(lines)}
        return list(map(shapes.__getitem__, lines))

    @cached_property
    def _rare_shapes(self) -> set[frozenset[str]]:
        shapes, core = self._shapes, self._core_slice
        counts, size = Counter(shapes[core]), len(self._core)
        totals = counts + Counter(shapes[: core.start] + shapes[core.stop :])
        limit = max(min(MAX_RARE_COUNT, size // 10), MAX_RARE_FRACTION * size)
        # In a sorted table of mixed ids, a second kind of name may fill one edge.
        return {
            shape
            for shape, total in totals.items()
            if counts[shape] <= limit and total <= (MAX_ANNOTATIONS if "_" in shape else MAX_WORDS)
        }


def has_gene_names(names: Sequence[str]) -> bool:
    return GeneNames(names).style is not None or are_gene_names(names)


def _find_gene_span(names: Sequence[str]) -> tuple[int, int]:
    """Return the bounds of `names` without the blocks of words at the edges, if the rest differ."""

    def count_leading_words(indices: range) -> int:
        length = 0
        for offset, index in enumerate(indices[:MAX_ANNOTATIONS]):
            if _is_word(names[index]):
                length = offset + 1
            elif offset - length >= MAX_WORD_GAP:
                break
        return length

    indices = range(len(names))
    start, stop = count_leading_words(indices), len(names) - count_leading_words(indices[::-1])
    if stop - start >= MIN_ID_COUNT and stop - start < len(names):
        rest = names[start : stop : (stop - start) // SUBSAMPLE_SIZE + 1]
        if sum(map(_is_word, rest)) <= MAX_WORD_FRACTION * len(rest):
            return start, stop
    return 0, len(names)


def _is_accession(name: str) -> bool:
    return is_gene_id(name) or bool(_ACCESSION.fullmatch(name))


def _is_word(name: str) -> bool:
    return bool(
        _CLINICAL_TERM.fullmatch(name) or (_WORD.fullmatch(name) and not _is_accession(name))
    )


def _is_symbol_panel(names: Sequence[str]) -> bool:
    """Test for upper-case symbols, of which several are well known or numbered."""
    symbols = [name for name in names if _PANEL_SYMBOL.fullmatch(name)]
    stems = {_get_stem(name) for name in symbols if re.match(r"[A-Z]{3,}\d", name)}
    is_varied = len(stems) >= max(2, len(names) / 5) or are_gene_names(symbols)
    return len(symbols) >= 0.8 * len(names) and is_varied


def _get_stem(name: str) -> str:
    return _DIGITS.sub("0", name)


def _count_words(name: str) -> int:
    return len(re.findall(r"[^\s._]+", name))


def _has_clinical_word(name: str) -> bool:
    return has_role(name, *ANNOTATION_ROLES) or bool(_CLINICAL_WORD.fullmatch(normalize_name(name)))
