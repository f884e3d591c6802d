"""The conventional meanings of column, row and sample names."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal

from mbench.io.values import Cells

type Role = Literal[
    "id",
    "patient",
    "batch",
    "class",
    "outcome",
    "trait",
    "record",
    "gene",
    "gene_info",
    "summary",
    "unassigned",
]
"""A trait is known before the outcome; a record, such as survival time, may leak the outcome."""

ANNOTATION_ROLES: tuple[Role, ...] = (
    "id",
    "patient",
    "batch",
    "class",
    "outcome",
    "trait",
    "record",
    "summary",
)
_ID = r"(_*(ids?|names?|no|nr|num|number|code|barcode|accession|identifier))?_*"
# The placeholders that R, pandas and mbench generate for an unnamed column.
_UNNAMED = r"|x|_|_{3}\d+|unnamed(_+\d+)*|_*index(_level_\d+_*)?|level_0|row_?names?|row"
_ROLE_PATTERNS: dict[Role, str] = {
    "id": rf"{_UNNAMED}|no|nr|number|names?|barcode"
    rf"|(\w*_)?id|(sample|specimen|array|chip|cell|library|instance|geo)s?{_ID}",
    "patient": r"(\w*_)?(patient|subject|donor|individual|participant|animal|mouse|person)"
    rf"{_ID}|(case(_?submitter)?|pat|u?subj|pair){_ID}|pt_?(id|no)|pid|mrn",
    "batch": rf"(\w*_)?(batch|plate|flow_?cell){_ID}|lane|site|cent(er|re)|(scan|run)_?date",
    "class": r"class(es)?|labels?|target|y|class_?(label|name)",
    "outcome": r"(\w*_)?(group|condition|diagnosis|phenotype|subtype|type|outcome|status|response"
    r"|treatment|genotype|tissue|disease|state|category|class|label|relapse)(_?(code|num))?",
    "trait": r"sex|gender|age(_\w*)?|race|ethnicity|stage|grade",
    "record": r"rep(licate)?|split|fold|date|notes?|comments?|remarks?|days_to_\w*"
    r"|(\w*_)?(time|months|days|survival|event)",
    "gene": r"(gene|probe|probe_?set|feature|transcript|protein|mirna|ensembl|entrez|hugo|hgnc)s?"
    r"(_?gene)?(_?(ids?|names?|symbols?))?|symbol|id_ref|target_id|tracking_id",
    "gene_info": r"chr|chrom(osome)?(_name)?|seqnames?|strand|(gene_?)?(start|end|stop)(_position)?"
    r"|(\w*_)?(length|width|biotype|description)|gene_?(length|type)|gc(_?content)?|cytoband|locus"
    r"|base_?mean|ave_?expr|log2?_?(fc|fold_?change)|lfc_?se|p_?val(ue)?|padj|adj_p_val|fdr",
    "summary": r"(grand_)?totals?|sum|mean|average|median",
    # The read categories of HTSeq, STAR and featureCounts, also as R rewrites them.
    "unassigned": r"x?_*(n_)?(no_?features?|ambiguous|too_?low_?a_?qual|not_?aligned|unmapped"
    r"|alignment_?not_?unique|multi_?mapp(ing|ed)|unassigned(_\w+)?)_*",
}
# For speed: few roles end in a digit or in _at, as most gene names do.
_SKIP_GENES = r"(?:(?=.*+(?<!\d)(?<!_at))|(?=_|unnamed|index|level|age_|days_to|(?:x|n_)?_*unass))"
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + " \t", "_"))
_GENE = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|\S+_at$|ILMN_\d|A_\d\d_P\d|cg\d{8}|[NX][MR]_\d|hsa-|gene[-_ ]?\w*\d$"
    r"|FBgn\d|WBGene\d|AT[1-5CM]G\d{5}"
    r"|(ACTB|GAPDH|TP53|EGFR|MYC|BRCA1|ESR1|KRAS|PTEN|TSPAN6|A1BG|RP[LS]\d+|SLC\d+A\d+|ZNF\d+)$",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"GSM\d|[SED]RR\d|TCGA[-.]|GTEX[-.]|(sample|patient)[-_ ]?\d|.*\.(bam|cel)", re.I
)
_BARCODE_PATIENT = re.compile(
    r"(TCGA[-._]\w\w[-._]\w{4}|TARGET[-._]\d\d[-._]\w{6}|GTEX[-._][A-Z0-9]{4,5})(?=[-._]\d\d)",
    re.IGNORECASE,
)
_FILE_SUFFIX = re.compile(r"(\.(sorted|bam|sam|cel|fastq|fq|gz|txt|counts?))+$", re.IGNORECASE)
_NON_CLASS_PREFIX = re.compile(
    r"batch|plate|run|lane|train|test|patient|subject|donor|mouse|sample|gsm|[sed]rr|tcga"
    r"|(p|pt|s|m|id)[-_]?\d",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"(.+?)[-_. ]+(?:rep(?:licate)?[-_. ]?|r)?\d+", re.IGNORECASE)
MAX_PREFIXES, MAX_CASE_CONTROL_VALUES = 8, 3


def normalize_name(name: str) -> str:
    """Lowercase a name, and replace its punctuation and spaces with underscores."""
    return unicodedata.normalize("NFKC", name).strip().lower().translate(_PUNCTUATION)


def has_role(name: str, *roles: Role) -> bool:
    return bool(_compile_roles(roles).match(f"\n{normalize_name(name)}\n"))


def find_by_role(names: Sequence[str], *roles: Role) -> list[int]:
    """Return the indices of the names that have one of `roles`."""
    text = "\n".join(["", *names, ""])
    if text.count("\n") > len(names) + 1:
        return find_by_role([name.replace("\n", " ") for name in names], *roles)
    pattern = _compile_roles(roles)
    return [index for index, name in _find_role_lines(text) if pattern.match(f"{name}\n")]


@lru_cache(maxsize=4)
def _find_role_lines(text: str) -> list[tuple[int, str]]:
    """Find the lines that have any role, so that a wide header is scanned only once."""
    text = text.lower().translate(_PUNCTUATION)
    lines, index, offset = [], 0, 0
    for match in _compile_roles(tuple(_ROLE_PATTERNS)).finditer(text):
        index += text.count("\n", offset, match.start())
        offset = match.start()
        lines.append((index, match[0]))
    return lines


def is_design_column(name: str, cells: Cells) -> bool:
    """Test whether a column describes the design or the subjects. R names any vector `x`."""
    is_design = normalize_name(name) != "x" and has_role(name, "id", "batch", "trait", "record")
    return is_design or is_patient_column(name, cells)


def is_patient_column(name: str, cells: Cells) -> bool:
    """Test for patient ids. A `case` column with few values is a case/control label instead."""
    is_case_control = normalize_name(name) == "case" and len(set(cells)) <= MAX_CASE_CONTROL_VALUES
    return has_role(name, "patient") and not is_case_control


def is_sample_id_name(name: str) -> bool:
    return bool(re.fullmatch(rf"id|(sample|specimen){_ID}", normalize_name(name)))


def is_gene_id(name: str) -> bool:
    return bool(_GENE.match(name))


def is_feature_name(name: str) -> bool:
    return is_gene_id(name) or has_role(name, "trait")


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(rf"{_UNNAMED}|x_\d|column_\d+", normalize_name(name)))


def find_name(name: str, names: Iterable[str]) -> str | None:
    """Find the item of `names` that equals `name`, exactly or else after normalization."""
    if name in (names := list(names)):
        return name
    length = len(normalized := normalize_name(name))
    candidates = [other for other in names if len(other.strip()) == length or not other.isascii()]
    return next((other for other in candidates if normalize_name(other) == normalized), None)


def are_gene_names(names: Sequence[str]) -> bool:
    return sum(bool(_GENE.match(name)) for name in names[:: len(names) // 500 + 1]) >= 2


def are_sample_names(names: Sequence[str]) -> bool:
    return 2 * sum(bool(_SAMPLE.match(name)) for name in names[:100]) > len(names[:100])


def normalize_ids(samples: Sequence[str], has_paths: bool = True) -> list[str]:
    """Undo the changes that R, spreadsheets and pipelines make to sample ids."""
    stems = (_get_stem(s).removesuffix(".0") if has_paths and "." in s else s for s in samples)
    text = normalize_name("\n".join(["_", *(stem.replace("\n", " ") for stem in stems), "_"]))
    return re.sub(r"\n(?:x(?=\d)0*|0+)(?=.)", "\n", text).split("\n")[1:-1]


def normalize_genes(genes: Sequence[str]) -> list[str]:
    """Remove case, Ensembl version numbers, and the changes made by R's `make.names`."""
    text = normalize_name("\n".join(["_", *(gene.replace("\n", " ") for gene in genes), "_"]))
    return re.sub(r"(?m)^x(?=\d)|_(?<=\d{11}_)\d+$", "", text).split("\n")[1:-1]


def count_shared_genes(names: Sequence[str], genes: Sequence[str]) -> int:
    return len(set(normalize_genes(genes)).intersection(normalize_genes(names))) if genes else 0


def extract_prefix(sample: str) -> str | None:
    """Extract the text before a sample's replicate number, as in 3h_wt-dark_1 or ctrl2."""
    stem = _get_stem(sample)
    match = re.match(r"(.*?)[-_. ]+(rep(licate)?[-_. ]?|r)?\d+([-_. ]|$)", stem, re.IGNORECASE)
    match = match or re.fullmatch(r"(.*?[^\d\W_])[-_. ]*\d+", stem)
    return match[1] if match and match[1] else None


def extract_class_prefixes(samples: Sequence[str], is_requested: bool = False) -> list[str] | None:
    """Extract the classes from names such as CASE_1 and ctrl2, if every name has one.

    Unless `is_requested`, the prefixes must be few, and must not suggest a batch or an id.
    """
    prefixes = []
    for prefix in map(extract_prefix, samples):
        if not prefix or not (is_requested or _is_class_prefix(prefix)):
            return None
        prefixes.append(prefix)
    if is_requested:
        # The replicate number is the last one if the first is part of the group: dose_10_1.
        matches = [_LAST_NUMBER.fullmatch(_get_stem(sample)) for sample in samples]
        longer = [match[1] for match in matches if match]
        if len(longer) == len(samples) and len(set(prefixes)) == 1:
            prefixes = longer
        return prefixes or None
    sizes = Counter(prefixes).values()
    return prefixes if 2 <= len(sizes) <= MAX_PREFIXES and min(sizes) >= 2 else None


def _is_class_prefix(prefix: str) -> bool:
    return bool(re.search(r"[^\W\d_]", prefix)) and not _NON_CLASS_PREFIX.match(prefix)


def extract_patients(samples: Sequence[str]) -> list[str] | None:
    """Extract the patient of each TCGA or TARGET barcode, or the donor of each GTEx id."""
    matches = [match[0] for name in samples if (match := _BARCODE_PATIENT.match(name))]
    return matches if len(matches) == len(samples) else None


def _get_stem(sample: str) -> str:
    return _FILE_SUFFIX.sub("", re.split(r"[/\\]", sample)[-1]) if "." in sample else sample


@cache
def _compile_roles(roles: tuple[Role, ...]) -> re.Pattern[str]:
    patterns = "|".join(_ROLE_PATTERNS[role] for role in roles)
    return re.compile(rf"\n{_SKIP_GENES}(?:{patterns})(?=\n)")
