"""Documents as LaTeX that pdflatex compiles. A `tabular` requires only booktabs."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mbench.document import blocks as doc
from mbench.document.blocks import flatten_blocks, to_plain_text, to_spans
from mbench.document.layout import MIN_TEXT_WIDTH, split_table

PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}\usepackage[T1]{fontenc}}{}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.5ex}
\raggedright
\begin{document}"""

PAGE_WIDTH = 108
PAGE_LINES = 60
CHARACTER_EM = 0.52
"""The page size in characters and lines of small type, and the mean width of a character."""

SECTIONS = {1: "section", 2: "subsection"}
STYLES = {"strong": "textbf", "code": "texttt", "warning": "textit"}
LETTER_COMMANDS = ("ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE")
SYMBOLS = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # These would be options to a preceding `\\`.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\symbol{34}}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    **{char: rf"\{name}{{}}" for char, name in zip("ßøØłŁæÆœŒ", LETTER_COMMANDS, strict=True)},
    **{
        char: "$\\" + unicodedata.name(char).split()[-1].lower().replace("md", "mbd") + "$"
        for char in "αβγδεζηθικλμνξπρστυφχψω"
    },
    **{char: f"$\\{unicodedata.name(char).split()[-1].title()}$" for char in "ΓΔΘΞΠΣΦΨΩ"},
}
COMBINING_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
ACCENTS = dict(zip(COMBINING_MARKS, "`'^~=u.\"rHvc", strict=True))
LIGATURES = {"--", ",,", "''"}
BREAK_INTERVAL = 10


def render(blocks: Sequence[doc.Block]) -> str:
    parts = [part for block in flatten_blocks(blocks) for part in _render_block(block) if part]
    return "\n\n".join([PREAMBLE, *parts, r"\end{document}"]) + "\n"


def _render_block(block: doc.Block) -> Iterator[str]:
    match block:
        case doc.Heading():
            yield rf"\{SECTIONS.get(block.level, 'subsubsection')}*{{{_render_text(block.text)}}}"
        case doc.Paragraph():
            yield _render_text(block.text)
        case doc.Bullets() if block.items:
            items = (rf"\item {_render_text(item)}" for item in block.items)
            yield "\n".join([r"\begin{itemize}\setlength{\parskip}{0pt}", *items, r"\end{itemize}"])
        case doc.Verbatim():
            lines = (r"\mbox{}" + _render_text(line).replace(" ", "~") for line in block.lines)
            yield "{\\ttfamily\\small\n" + "\\\\\n".join(lines) + r"\par}"
        case doc.Table():
            if block.caption:
                yield _render_text(block.caption) + r"\par\nopagebreak"
            for widths in split_table(block, PAGE_WIDTH):
                for rows in _paginate_rows(block, widths):
                    yield _render_tabular(block, rows, widths)
            if block.note:
                yield rf"\nopagebreak{{\footnotesize {_render_text(block.note)}\par}}"


def _paginate_rows(table: doc.Table, widths: dict[int, int]) -> list[list[Sequence[doc.Text]]]:
    """Split the rows into pages, since a `tabular` cannot contain a page break."""
    pages: list[list[Sequence[doc.Text]]] = [[]]
    line_count = 0
    for row in table.rows:
        lines = max(
            -(-len(to_plain_text(row[column])) // width) for column, width in widths.items()
        )
        if line_count + lines > PAGE_LINES and pages[-1]:
            pages.append([])
            line_count = 0
        pages[-1].append(row)
        line_count += lines
    return pages


def _render_tabular(
    table: doc.Table, rows: Sequence[Sequence[doc.Text]], widths: dict[int, int]
) -> str:
    def render_row(row: Sequence[doc.Text], anchor: str) -> str:
        cells = (
            _render_cell(row[i], width, table.numeric[i], anchor) for i, width in widths.items()
        )
        return " & ".join(cells) + r" \\"

    alignment = "".join("r" if table.numeric[column] else "l" for column in widths)
    opening = rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{alignment}}}"
    header, body = render_row(table.columns, "b"), (render_row(row, "t") for row in rows)
    lines = [opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}"]
    return "\n".join(lines)


def _render_cell(text: doc.Text, width: int, numeric: bool, anchor: str) -> str:
    content = _render_text(text)
    if len(to_plain_text(text)) + 7 * content.count("{[}U+") <= width:
        return f"{{}}{content}" if content.startswith("(") else content
    side = r"\raggedleft" if numeric else r"\raggedright"
    return rf"\parbox[{anchor}]{{{max(width, 5) * CHARACTER_EM:.1f}em}}{{{side} {content}\strut}}"


def _render_text(text: doc.Text) -> str:
    return "".join(
        rf"\{STYLES[span.style]}{{{_escape_text(span.text)}}}"
        if span.style in STYLES
        else _escape_text(span.text)
        for span in to_spans(text)
    )


def _escape_text(text: str) -> str:
    words = map(_escape_word, unicodedata.normalize("NFC", text).split(" "))
    return " ".join(words).replace(" '", " `")


def _escape_word(word: str) -> str:
    """Escape `word`, and allow line breaks in it if it exceeds `MIN_TEXT_WIDTH`."""
    step = BREAK_INTERVAL if len(word) > MIN_TEXT_WIDTH else MIN_TEXT_WIDTH
    pieces = (word[start : start + step] for start in range(0, len(word), step))
    return r"\allowbreak{}".join(
        "".join(
            _escape_character(char) + "{}" * (char + next_char in LIGATURES)
            for char, next_char in pairwise(piece + " ")
        )
        for piece in pieces
    )


def _escape_character(char: str) -> str:
    """Convert `char` to ASCII, or to its code point if pdflatex's fonts lack it."""
    if char in SYMBOLS or char.isascii():
        return SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, marks = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and marks in ACCENTS:
        return rf"\{ACCENTS[marks]}{{{letter}}}"
    return rf"{{[}}U+{ord(char):04X}{{]}}\allowbreak{{}}"
