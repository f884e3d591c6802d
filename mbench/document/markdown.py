"""Documents as GitHub Flavored Markdown."""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from tabulate import tabulate

from mbench.document import blocks as doc
from mbench.document.blocks import to_spans, visible

MARKUP = re.compile(
    r"""(?P<citation>\[[\d, ]+\](?=[ .,]))
    | [\\`*\[\]|~$&]
    | <(?![\d\s])                   # a tag, but not p < 0.05
    | <(?=\d[^\s>]*@)               # an address that starts with a digit
    | (?<![^\W_])_ | _(?![^\W_])    # inside a word, an underscore is not emphasis
    | :(?=//) | (?<=www)\.          # what GitHub would turn into a link
    """,
    re.VERBOSE | re.IGNORECASE,
)
BLOCK_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=>#]))")


def render(blocks: Sequence[doc.Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _render_block(block) if part) + "\n"


def render_with_links(blocks: Sequence[doc.Block]) -> tuple[str, dict[str, str]]:
    """Render a page whose `Details` are links to a file per section; also return those files."""
    parts: list[str] = []
    sections: dict[str, list[doc.Block]] = {}
    title = "Details"
    for block in blocks:
        title = block.text if isinstance(block, doc.Heading) and block.level == 2 else title
        if not isinstance(block, doc.Details):
            parts += filter(None, _render_block(block))
            continue
        name = f"details-{'-'.join(re.findall('[a-z0-9]+', title.lower()))}.md"
        if name not in sections:
            parts.append(f"The tables are in [{name}]({name}).")
        section = sections.setdefault(name, [doc.Heading(title, 1)])
        section += [doc.Heading(block.title), *block.blocks]
    return "\n\n".join(parts) + "\n", {name: render(each) for name, each in sections.items()}


def _render_block(block: doc.Block) -> Iterator[str]:
    match block:
        case doc.Heading():
            yield "#" * block.level + " " + _render_text(block.text).replace("#", r"\#")
        case doc.Details():
            yield f"<details>\n<summary>{html.escape(visible(block.title))}</summary>"
            yield from (part for inner in block.blocks for part in _render_block(inner))
            yield "</details>"
        case doc.Paragraph():
            yield _render_line(block.text)
        case doc.Bullets():
            yield "\n".join(f"- {_render_line(item)}" for item in block.items)
        case doc.Verbatim():
            body = "\n".join(map(visible, block.lines))
            fence = max(["``", *re.findall("`+", body)], key=len) + "`"
            yield f"{fence}text\n{body}\n{fence}"
        case doc.Figure():
            yield f"![{_render_text(block.title)}]({quote(block.path)})"
            yield _render_line(block.caption)
        case doc.Table():
            yield _render_line(block.caption)
            yield tabulate(
                [[_render_text(cell) for cell in row] for row in block.rows],
                [_render_text(column) for column in block.columns],
                tablefmt="pipe",
                disable_numparse=True,
                colalign=["right" if numeric else "left" for numeric in block.numeric],
            )
            yield _render_line(block.note)


def _render_line(text: doc.Text) -> str:
    """Render text at the start of a line, where it could start a list, a quote or a heading."""
    return BLOCK_MARKER.sub(r"\1\\", _render_text(text).strip())


def _render_text(text: doc.Text) -> str:
    return "".join(map(_render_span, to_spans(text)))


def _render_span(span: doc.Span) -> str:
    if span.style == "code" and not set(span.text) & set("`|\\"):
        return f"`{span.text}`"
    escaped = MARKUP.sub(lambda match: match["citation"] or f"\\{match[0]}", span.text)
    mark = {"strong": "**", "warning": "*"}.get(span.style)
    if not mark or not (stripped := escaped.strip()):
        return escaped
    return escaped.replace(stripped, f"{mark}{stripped}{mark}", 1)
