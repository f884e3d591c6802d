"""Parsing of a table of scores, in wide or long layout."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

import numpy as np

from mbench.config.study import Study
from mbench.core.arrays import Floats
from mbench.core.errors import InputError, create_option_error, format_option, suggest_name
from mbench.core.text import quote_name, quote_names
from mbench.evaluation.metrics import ALL_METRICS, Metric
from mbench.io.values import MISSING_NUMBER_MARKERS

log = logging.getLogger("mbench")


def _compile_words(words: str) -> re.Pattern[str]:
    return re.compile(rf"\W*(?:(?:{words})(?:[\W_]+|$))+", re.IGNORECASE)


SUMMARY = _compile_words(
    r"averages?|avg|ave|means?|median|overall|total|sum|std|stdev|sd|standard|deviation|dev|"
    r"min|max|best|worst|ranks?|ranking|wins?|ties?|loss(?:es)?|w/t/l|p.value|"
    r"(?<=\W)(?:accuracy|error|score|auc)"
)
METADATA = _compile_words(
    r"n|p|no|num|number|of|size|samples|instances|examples|genes|features|attributes|classes"
)
METHOD = _compile_words(r"(?:method|classifier|algorithm|learner|model)s?(?:[\W_](?:id|name))?")
DATASET = _compile_words(r"data|sets?|datasets?|tasks?|problems?|id|name|no|number|index")
SCORE = re.compile(  # A number, optionally followed by its spread or a significance mark.
    r"\**(?P<number>[-+\N{MINUS SIGN}]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%?)\**"
    r"\s*(?:(?:\N{PLUS-MINUS SIGN}|\+/?-|[(\[])[^a-z]*)?[*v\N{DAGGER}]*",
    re.IGNORECASE,
)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MAX_SCORE = 1e100
AVERAGE_HINT = "Each data set counts once: average its folds and repeats."


class Cell(NamedTuple):
    """A cell's text, its value if it is a plain number, and its position in the file."""

    text: str
    number: float
    row: int
    column: int

    @property
    def is_missing(self) -> bool:
        return self.text.casefold() in MISSING_NUMBER_MARKERS

    def create_error(
        self, problem: str, hint: str | None = None, parameter: str | None = None
    ) -> InputError:
        message = f"Row {self.row}, column {self.column}: {quote_name(self.text)} {problem}."
        return InputError(message, parameter=parameter, value=self.text, hint=hint)


type Rows = Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class ScoreTable:
    """Scores by (preprocessing, method) and data set. The preprocessing may be empty.

    `title` is the header that describes the scores. `metric` is set for a run's scores.csv.
    """

    scores: Mapping[tuple[str, str], Mapping[str, float]]
    title: str
    metric: Metric | None = None


def parse_table(rows: Rows, metric: str | None = None, methods_in: str | None = None) -> ScoreTable:
    """Parse a header and its rows, with one column per method or one row per score."""
    rows = _normalize_rows(rows)
    if not methods_in and len(rows[0]) > 2 and (column := _find_method_column(rows)) is not None:
        return _parse_long(rows, column, metric)
    if metric is not None:
        message = f"{format_option('metric')} requires a table with a 'method' column."
        raise InputError(message, parameter="metric", value=metric)
    if methods_in is None and METHOD.fullmatch(rows[0][0].text):
        hint = f"Pass {' or '.join(format_option('methods_in', v) for v in ('rows', 'columns'))}."
        raise rows[0][0].create_error("heads the column of data set names", hint, "methods_in")
    return _parse_wide(list(zip(*rows, strict=True)) if methods_in == "rows" else rows)


def _normalize_rows(rows: Rows) -> Rows:
    rows = [row for row in rows if any(cell.text for cell in row)]
    columns = [column for column in zip(*rows, strict=True) if any(cell.text for cell in column)]
    if len(rows) < 2 or len(columns) < 3:
        raise InputError("Expected a header, a column of data set names, and at least two methods.")
    named = [i for i, c in enumerate(columns) if DATASET.fullmatch(c[0].text) and _is_text(c)]
    is_numbered = all(cell.text.isdigit() or not cell.text for cell in columns[0][1:])
    if is_numbered and not (SCORE.fullmatch(columns[1][1].text) or columns[1][1].is_missing):
        del columns[0]
    elif named and not _is_text(columns[0]):
        columns.insert(0, columns.pop(named[0]))
    return list(zip(*columns, strict=True))


def _is_text(column: Sequence[Cell]) -> bool:
    cells = [cell for cell in column[1:] if not cell.is_missing]
    return bool(cells) and all(isnan(c.number) and not SCORE.fullmatch(c.text) for c in cells)


def _parse_wide(rows: Rows) -> ScoreTable:
    header, *body = rows
    body = [row for row in body if _is_dataset(row[0]) and _has_scores(row)]
    columns = list(zip(header, *body, strict=True))
    indices = [index for index, column in enumerate(columns) if index and _is_method(column)]
    if not body or len(indices) < 2:
        raise InputError("Fewer than two methods have scores.")
    methods, datasets = [header[index] for index in indices], [row[0] for row in body]
    _check_names(methods, "method", "Give each method a unique name.")
    _check_names(datasets, "data set", AVERAGE_HINT)
    if (title := header[0].text) and not DATASET.fullmatch(title):
        if all(SCORE.fullmatch(cell.text) for cell in methods):
            raise InputError("The methods have no names.", hint="Add a header: 'dataset,c45,svm'.")
        if all(SCORE.fullmatch(cell.text) for cell in datasets):
            raise datasets[0].create_error("is a score", "Add a first column of data set names.")
    values = _parse_scores([row[index] for row in body for index in indices]).reshape(len(body), -1)
    if _ends_with_mean(values):
        hint = "Delete the row or, if it is a data set, move it up."
        raise datasets[-1].create_error("holds the mean of the other data sets", hint)
    scores = {
        ("", method.text): {cell.text: value for cell, value in zip(datasets, column, strict=True)}
        for method, column in zip(methods, values.T.tolist(), strict=True)
    }
    return ScoreTable(scores, title.casefold())


def _find_method_column(rows: Rows) -> int | None:
    index = next((i for i, cell in enumerate(rows[0]) if METHOD.fullmatch(cell.text)), None)
    if index == 0:
        return 0 if DATASET.fullmatch(rows[0][1].text) else None
    return None if index is None or SCORE.fullmatch(rows[1][index].text) else index


def _parse_long(rows: Rows, method: int, metric: str | None) -> ScoreTable:
    (header, *body), dataset = rows, int(method == 0)
    columns = {cell.text: i for i, cell in enumerate(header) if i not in (method, dataset)}
    preprocess, leaky = columns.pop("preprocess", None), columns.pop("leaky", None)
    if metric is None and (len(columns) == 1 or Study.metric in columns):
        metric = Study.metric if Study.metric in columns else next(iter(columns))
    if metric is None:
        message = f"Select the scores with {format_option('metric')}: {quote_names(columns, 12)}."
        raise InputError(message, parameter="metric")
    if metric not in columns:
        raise create_option_error("metric", metric, "a column", suggest_name(metric, columns))
    if leaky is not None:
        body = [row for row in body if row[leaky].text.casefold() in ("false", "0")]
        if len(body) < len(rows) - 1:
            log.info("Leaky rows are left out.")
    body = [row for row in body if _is_dataset(row[dataset])]
    scores: dict[tuple[str, str], dict[str, float]] = {}
    values = _parse_scores([row[columns[metric]] for row in body])
    for row, value in zip(body, values.tolist(), strict=True):
        _check_names([row[method]], "method")
        _check_names([row[dataset]], "data set")
        pipeline = "" if preprocess is None else row[preprocess].text, row[method].text
        if (name := row[dataset].text) in scores.setdefault(pipeline, {}):
            problem = f"has a second score on {quote_name(name)}"
            raise row[method].create_error(problem, AVERAGE_HINT)
        scores[pipeline][name] = value
    known = {} if leaky is None else {known.name: known for known in ALL_METRICS}
    return ScoreTable(scores, metric, known.get(metric))


def _is_dataset(name: Cell) -> bool:
    if is_summary := SUMMARY.fullmatch(name.text):
        log.info("%s is not a data set, and is left out.", quote_name(name.text))
    return not is_summary


def _is_method(column: Sequence[Cell]) -> bool:
    name = column[0].text
    if is_other := SUMMARY.fullmatch(name) or METADATA.fullmatch(name) or _is_text(column):
        log.info("%s is not a method, and is left out.", quote_name(name))
    return not is_other


def _has_scores(row: Sequence[Cell]) -> bool:
    if is_empty := all(cell.is_missing for cell in row[1:]):  # A footnote or a subheading.
        log.info("%s has no scores, and is left out.", quote_name(row[0].text))
    return not is_empty


def _check_names(cells: Sequence[Cell], noun: str, hint: str | None = None) -> None:
    seen = set()
    for cell in cells:
        if not cell.text:
            raise InputError(f"Row {cell.row}, column {cell.column} must name a {noun}.")
        if cell.text in seen:
            raise cell.create_error("is duplicated", hint)
        seen.add(cell.text)


def _parse_scores(cells: Sequence[Cell]) -> Floats:
    """Parse scores without rescaling: 84.5% is 84.5. A missing score is NaN."""
    values, is_percent = np.array([cell.number for cell in cells]), np.zeros(len(cells), bool)
    commas = {}
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if (cell := cells[index]).is_missing:
            continue
        if not (match := SCORE.fullmatch(cell.text)):
            raise cell.create_error("is not a score", "Correct it, or write NA if there is none.")
        number = match["number"].replace(",", ".").replace("\N{MINUS SIGN}", "-")
        values[index], is_percent[index] = float(number), match["percent"]
        if "," in match["number"]:
            commas[index] = THOUSANDS.fullmatch(match["number"])
    if len(too_large := np.flatnonzero(np.abs(values) > MAX_SCORE)):
        raise cells[too_large[0]].create_error("is too large for a score")
    if commas and all(commas.values()):
        problem = "may have a thousands separator or a decimal comma"
        raise cells[min(commas)].create_error(problem, "Write it without the comma.")
    plain = np.flatnonzero(~is_percent & (np.abs(values) > 0))
    if is_percent.any() and len(plain) and np.abs(values[plain]).max() <= 1:
        raise cells[plain[0]].create_error("may be a fraction among percentages", "Use one unit.")
    return values


def _ends_with_mean(values: Floats) -> bool:
    """Return whether the last row is the rounded mean of the others, too closely for chance."""
    last, others = values[-1], values[:-1]
    if len(others) < 3 or np.isnan(values).any():
        return False
    tolerance = 10.0 ** -next((n for n in range(6) if (last.round(n) == last).all()), 6)
    is_close = np.abs(others.mean(0) - last) <= tolerance
    return bool(is_close.all() and np.ptp(others, axis=0).min() > 10 * tolerance)
