"""GEO's SOFT: a DataSet (GDS) with one table, or a family with a table for each sample."""

import re
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mbench import Floats, InputError, Ints, Reading, Table, check_size, format_option
from mbench_formats.controls import drop_control_genes, find_controls, is_marker_column
from mbench_formats.files import Lines, open_text
from mbench_formats.geo import SAMPLE_FIELD, describe_empty_series, parse_annotations
from mbench_formats.header import parse_gene_rows
from mbench_formats.options import declare_reader, format_names, select_layer
from mbench_formats.rows import iter_tab_lines
from mbench_formats.soft_entities import Block, Entity, iter_tables, split_blocks

ENTITY = re.compile(r"\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE)\s*=", re.IGNORECASE)
SAMPLES_PER_SIZE_CHECK, THREADS = 32, 2
COLUMN_DESCRIPTION = re.compile(r"Value for \w+: (.*?)(?:; src: (.*))?")

type SampleColumn = tuple[str, pa.Array, Floats]  # A sample's name, probe ids and values.


@dataclass
class SampleTables:
    """The values of each sample, aligned by probe id."""

    probes: dict[str, int] = field(default_factory=dict)
    columns: dict[str, tuple[Ints, Floats]] = field(default_factory=dict)
    last_ids: pa.Array | None = None
    last_indices: Ints = field(default_factory=lambda: np.empty(0, int))

    def add(self, sample: str, ids: pa.Array, values: Floats) -> None:
        if self.last_ids is None or not ids.equals(self.last_ids):
            names, probes = [name.strip().strip('" ') for name in ids.to_pylist()], self.probes
            if len(set(names)) < len(names):
                name = Counter(names).most_common(1)[0][0]
                raise InputError(f"the table of {sample} repeats the probe {name!r}.", value=name)
            self.last_indices = np.array([probes.setdefault(n, len(probes)) for n in names], int)
            self.last_ids = ids
            check_size(len(self.columns) + 1, len(probes))
        elif len(self.columns) % SAMPLES_PER_SIZE_CHECK == 0:
            check_size(len(self.columns) + 1, len(self.probes))
        self.columns[sample] = self.last_indices, values

    def to_table(self, samples: list[str]) -> Table:
        check_size(len(samples), len(self.probes))
        matrix = np.full((len(samples), len(self.probes)), np.nan)
        for row, sample in enumerate(samples):
            if sample in self.columns:
                indices, values = self.columns.pop(sample)
                matrix[row, indices] = values
        return Table(matrix, list(self.probes), samples)


def read_soft_sample_sheet(path: Path, reading: Reading) -> Table:
    """Read the annotations of the samples, on all platforms."""
    entities: list[Entity] = []
    with open_text(path, is_long=True) as (stream, _):
        for _ in iter_tables(stream, entities):
            pass
    if samples := [entity for entity in entities if entity.kind == "sample"]:
        table = SampleTables().to_table([sample.name for sample in samples])
        return replace(table, annotations=_get_sample_annotations(samples))
    return read_soft(path, reading)


@declare_reader("object", "layer", sample_sheet_reader=read_soft_sample_sheet)
def read_soft(path: Path, reading: Reading) -> Table:
    """Read a GEO DataSet or family. A subset type or a sample characteristic is the label."""
    entities: list[Entity] = []
    tables, controls, notes = SampleTables(), dict[str, set[str]](), list[str]()
    pending: deque[Future[SampleColumn]] = deque()
    with open_text(path, is_long=True) as (stream, max_rows), ThreadPoolExecutor(THREADS) as pool:
        for header, body in iter_tables(stream, entities):
            entity = entities[-1]
            if entity.kind == "dataset":
                return _read_dataset(entities, header, split_blocks(body), max_rows, reading)
            if entity.kind == "platform":
                controls[entity.name] = _find_platform_controls(header, split_blocks(body))
            elif entity.kind == "sample" and reading.object in (None, _get_platform(entity)):
                names = sorted(header[1:] or ["VALUE"], key=lambda name: name.upper() != "VALUE")
                column, notes = select_layer(names, reading.layer, "column")
                if reading.layer is None and column.upper() != "VALUE":
                    message = f"the table of {entity.name} has no column VALUE."
                    hint = f"Pass {format_option('layer')} with one of: {format_names(names)}."
                    raise InputError(message, parameter="layer", hint=hint)
                pending.append(pool.submit(_parse_sample, entity.name, header, column, list(body)))
                if len(pending) > THREADS:
                    tables.add(*pending.popleft().result())
    for future in pending:
        tables.add(*future.result())
    samples = _select_samples([e for e in entities if e.kind == "sample"], reading.object)
    urls = [url for entity in entities for url in entity.get_values("!series_supplementary_file")]
    table = replace(
        tables.to_table([sample.name for sample in samples]),
        annotations=_get_sample_annotations(samples),
        notes=notes,
        no_genes_message=describe_empty_series([url.rpartition("/")[2] for url in urls]),
    )
    marked = controls.get(_get_platform(samples[0]), set())
    return drop_control_genes(table, [j for j, g in enumerate(table.genes) if g in marked], reading)


def _read_dataset(
    entities: list[Entity], header: list[str], lines: Lines, max_rows: int, reading: Reading
) -> Table:
    for name in ("object", "layer"):
        if (value := getattr(reading, name)) is not None:
            message = f"a DataSet has one table, so {format_option(name)} does not apply."
            raise InputError(message, parameter=name, value=value, hint="Omit it.")
    subsets: dict[str, dict[str, str]] = {}
    for subset in (entity for entity in entities if entity.kind == "subset"):
        members = subsets.setdefault(subset.get_value("!subset_type") or "subset", {})
        description = subset.get_value("!subset_description")
        for sample in re.findall(r"[^,\s]+", ",".join(subset.get_values("!subset_sample_id"))):
            members[sample] = "; ".join(filter(None, [members.get(sample), description]))
    listed = {sample for members in subsets.values() for sample in members}
    columns = [j for j, name in enumerate(header) if name in listed or re.match(r"GSM\d", name)]
    if not columns:
        raise InputError("the DataSet's table has no column with a GSM accession.")
    # A full DataSet has gene annotations after the samples, and omits them for some probes.
    padding = [""] * (len(header) - 1 - columns[-1])
    rows = iter_tab_lines(lines)
    if padding:
        rows = ((n, _pad_row(row, len(header), len(padding))) for n, row in rows)
    table = parse_gene_rows(header, rows, max_rows, columns, reading)
    samples, descriptions = table.samples or [], dict(entities[-1].attributes)
    annotations = {name: list(map(members.get, samples)) for name, members in subsets.items()}
    matches = [COLUMN_DESCRIPTION.fullmatch(descriptions.get(f"#{s}", "")) for s in samples]
    if any(matches):
        annotations.setdefault("title", [match[1] if match else None for match in matches])
    return replace(table, annotations=annotations)


def _pad_row(row: str, width: int, max_count: int) -> str:
    return row + "\t" * min(width - 1 - row.count("\t"), max_count)


def _find_platform_controls(header: list[str], lines: Lines) -> set[str]:
    if not (columns := [j for j, title in enumerate(header) if is_marker_column(title)]):
        return set()
    padded = (line.split("\t") + [""] * len(header) for _, line in lines)
    rows = [[row[j].strip() for j in (0, *columns)] for row in padded]
    markers = {header[j]: [row[k] for row in rows] for k, j in enumerate(columns, 1)}
    return {rows[index][0] for index in find_controls(markers)}


def _parse_sample(sample: str, header: list[str], column: str, blocks: list[Block]) -> SampleColumn:
    """Parse the ids and one column with pyarrow or, if a row is irregular, with `Grid`."""
    names, index = list(map(str, range(len(header)))), header.index(column)
    types = {"0": pa.string(), names[index]: pa.float64()}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader("".join([text for _, text in blocks]).encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
        return sample, table[0].combine_chunks(), table[1].to_numpy()
    except pa.ArrowInvalid:
        lines = list(split_blocks(blocks))
        rows = ((n, _pad_row(r, len(header), len(header))) for n, r in iter_tab_lines(iter(lines)))
        parsed = parse_gene_rows(header, rows, len(lines), [index], Reading())
        return sample, pa.array(parsed.genes, pa.string()), parsed.values[0]


def _get_platform(sample: Entity) -> str:
    return sample.get_value("!sample_platform_id")


def _select_samples(samples: list[Entity], platform: str | None) -> list[Entity]:
    if not samples:
        raise InputError("there is no ^SAMPLE and no DataSet table.", hint="Use the family file.")
    name, count = Counter(sample.name for sample in samples).most_common(1)[0]
    if count > 1:
        raise InputError(f"the sample {name!r} occurs twice.", value=name, hint="Remove one.")
    counts = Counter(map(_get_platform, samples))
    if platform in counts or (platform is None and len(counts) == 1):
        return [sample for sample in samples if platform in (None, _get_platform(sample))]
    message = f"there is no platform {platform!r}." if platform else "it has several platforms."
    hint = f"Pass {format_option('object')} with one of:"
    hint += "".join(f"\n  {name[:40]!r}: {count:,} samples" for name, count in counts.items())
    raise InputError(message, parameter="object", value=platform, hint=hint)


def _get_sample_annotations(samples: list[Entity]) -> dict[str, list[str | None]]:
    """Arrange the attributes as the rows of a series matrix, and parse those."""
    rows: dict[tuple[str, int], list[str]] = {}
    for index, sample in enumerate(samples):
        counts: Counter[str] = Counter()
        for key, value in sample.attributes:
            if SAMPLE_FIELD.match(key := key.capitalize().replace("!s", "!S")):
                counts[key] += 1
                if (key, counts[key]) not in rows:
                    check_size(len(rows), len(samples))
                    rows[key, counts[key]] = [key, *[""] * len(samples)]
                rows[key, counts[key]][index + 1] = value
    return parse_annotations(list(rows.values()), len(samples))
