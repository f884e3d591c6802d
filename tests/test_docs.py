"""The docs say what the code does."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import cli_reference
import mbench

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    ".".join(file.relative_to(base).with_suffix("").parts).removesuffix(".__init__")
    for base, pattern in ((ROOT, "mbench/**/*.py"), (ROOT / "plugins", "mbench_*/**/*.py"))
    for file in sorted(base.glob(pattern))
    if ">>> " in file.read_text(encoding="utf-8")
]


def read_prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def list_anchors(page):
    """Return the anchor that GitHub generates for each heading."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def find_broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken.append(link)
    return broken


def test_the_command_reference_is_current():
    assert cli_reference.PAGE.read_text() == cli_reference.render_reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert find_broken_links(page) == []


def test_missing_files_and_anchors_are_detected(tmp_path):
    (tmp_path / "other.md").write_text("## The winner's `top_k`, tuned\n```sh\n# comment\n```\n")
    valid = ["other.md", "other.md#the-winners-top_k-tuned", "#title", "https://example.org/#a"]
    broken = ["missing.md", "missing.md#title", "other.md#title", "other.md#comment", "#other"]
    page = tmp_path / "page.md"
    page.write_text("# Title\n" + " ".join(f"[text]({link})" for link in valid + broken))
    assert find_broken_links(page) == broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_public_name_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in mbench.__all__ if not re.search(rf"[`.]{name}\b", text)] == []


def test_every_public_function_and_class_has_a_docstring():
    public = {name: getattr(mbench, name) for name in mbench.__all__}
    objects = {n: o for n, o in public.items() if inspect.isfunction(o) or inspect.isclass(o)}
    assert [name for name, item in objects.items() if not item.__doc__] == []


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert not names["results"].failed


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module):
    result = doctest.testmod(importlib.import_module(module))
    assert result.attempted
    assert not result.failed
