import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from rich.cells import cell_len

import mbench
from mbench import document as doc

FRAGMENTS = [
    *"\\`*_[]()<>|~$&#!-+=.:;\"' a1é细\x1b\n\t",
    "&lt;",
    "<b>",
    "1. ",
    "[1] ",
    "[1]",
    "    ",
    "---",
    "<1@a.b>",
]
names = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=8).map("".join).filter(str.strip)


class ParsedPage(HTMLParser):
    """The tags of a page's body, and the text in each."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html.split("<body>")[-1])

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


def create_blocks(name):
    return [
        doc.Heading(name),
        doc.Paragraph(name),
        doc.Bullets([name]),
        doc.Table([name, name], [[doc.strong(name), doc.warning(name)]], caption=name, note=name),
        doc.Paragraph(doc.code(name)),
        doc.Details(name, [doc.Verbatim([name])]),
    ]


def render_page(name, format):
    text = doc.render(create_blocks(name), format)
    if format == "markdown":
        text = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return ParsedPage(text)


@pytest.mark.parametrize("format", ["markdown", "html"])
@given(name=names)
@example(name="1. <b>a</b>")
@example(name="a\\|b")
@example(name="``` #")
def test_name_round_trips_as_text(format, name):
    page = render_page(name, format)
    assert page.texts == [doc.visible(name).strip()] * 12
    assert set(page.tags) <= set(render_page("plain", format).tags)


def test_markdown_does_not_escape_ordinary_names():
    text = "gain-ratio:k=50+mdl, random-forest:n_estimators=100 (p < 0.05), <0.0001 [1, 2]."
    assert doc.render([doc.Paragraph(text)], "markdown") == text + "\n"


def test_terminal_escapes_markup_and_control_characters():
    unsafe_names = ["[bold red]x[/] [link](y)", "\x1b[31mred\r\nline\u202e", *FRAGMENTS]
    text = doc.render([block for name in unsafe_names for block in create_blocks(name)])
    assert text.replace("\n", "").isprintable()
    assert "[bold red]x[/]" in text
    assert r"\x1b[31mred\r\nline\u202e" in text


@settings(max_examples=15)
@given(st.integers(1, 14), st.integers(1, 120), st.integers(1, 60), st.sampled_from("x细"))
def test_wide_table_fits_without_truncation(columns, name, header_length, letter):
    numbers = [f"{100 + i}.5 (1-2)" for i in range(columns)]
    table = doc.Table(["Name", *["h" * header_length] * columns], [[letter * name, *numbers]])
    text = doc.render([table])
    assert max(map(cell_len, text.splitlines())) <= 80
    assert all(number in text for number in numbers)
    assert text.count(letter) == name * text.count("Name")


def test_wide_spec_wraps_at_separators():
    steps = ["min-count+", "log-cpm+", "gain-ratio:", "k=50+", "standardize+"] * 3
    text = doc.render([doc.Table(["Steps", "Score"], [["".join(steps), "1.5"]])])
    assert [text.count(step) for step in steps] == [3] * len(steps)


def test_colour_only_on_a_terminal(capsys, monkeypatch):
    blocks = [doc.Paragraph(doc.warning("leaky"))]
    doc.show(blocks)
    assert capsys.readouterr().out == "leaky\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    doc.show(blocks)
    assert re.fullmatch(r"\x1b\[33mleaky\x1b\[0m\n", capsys.readouterr().out)


def test_number_formats():
    nan = float("nan")
    assert [doc.percent(value) for value in (0.9118, 0, nan, None)] == ["91.2", "0.0", "-", "-"]
    assert [doc.points(value) for value in (0.031, -0.2, -1e-9)] == ["+3.1", "-20.0", "+0.0"]
    assert [doc.p_value(p) for p in (0.015625, 1e-9, nan)] == ["0.0156", "<0.0001", "-"]


def test_unknown_format_suggests_nearest():
    with pytest.raises(mbench.InputError) as caught:
        doc.render([], "latx")
    assert (caught.value.parameter, caught.value.value) == ("format", "latx")
    assert "'latex'" in caught.value.hint


def test_measure_text_matches_matplotlib():
    font = FontProperties(family="DejaVu Sans", size=9)
    expected = text_to_path.get_text_width_height_descent("random-2000", font, ismath=False)[0]
    assert doc.measure_text("i\nrandom-2000", 9) == pytest.approx(expected, rel=0.03)
    assert doc.measure_text("random-2000", 9, bold=True) > expected
    assert doc.measure_text("", 9) == 0
