"""The HTML in a real browser, and the LaTeX in pdflatex."""

import html
import json
import os
import re

from mbench import document as doc

PROBE = """<iframe src="report.html" width="420" onload="inspectPage(this.contentWindow)"></iframe>
<pre></pre><script>
function inspectPage(view) {
  const page = view.document, all = (selector) => [...page.querySelectorAll(selector)];
  const collapsed = page.querySelector("details table"), hidden = !collapsed.checkVisibility();
  all("summary").forEach((summary) => summary.click());
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    imageWidths: all("img").map((image) => image.naturalWidth),
    urls: all("[src], [href]").map((e) => (e.getAttribute("src") ?? e.getAttribute("href"))),
    brokenLinks: all("nav a").filter((link) => !page.querySelector(link.hash)).length,
    scripts: all("script, iframe, object, [onerror]").length,
    expands: hidden && collapsed.checkVisibility(),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script>"""
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


def test_html_is_self_contained_and_fits_a_narrow_viewport(
    markup_names, markup_files, run_program, tmp_path
):
    (tmp_path / "report.html").write_bytes(markup_files["report.html"])
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE)
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    dom = run_program("chromium", *FLAGS, profile, "--dump-dom", probe.as_uri())
    state = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))

    assert state["title"] == "Leaderboard"
    assert len(state["imageWidths"]) == sum(name.endswith(".svg") for name in markup_files)
    assert min(state["imageWidths"]) > 400
    assert all(url.startswith(("data:", "#")) for url in state["urls"])
    assert (state["brokenLinks"], state["scripts"], state["overflow"], state["expands"]) == (
        0,
        0,
        0,
        True,
    )
    assert all(doc.visible(name) in state["text"] for name in markup_names)


def compile_latex(text, run_program, directory):
    (directory / "report.tex").write_text(text, encoding="ascii")
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    return run_program("pdflatex", *options, "report.tex", cwd=directory)


def test_latex_compiles_with_markup_in_names(markup_results, run_program, tmp_path):
    text = markup_results.render("latex")
    assert r"\toprule" in text
    assert r"\input" not in text
    assert "Output written" in compile_latex(text, run_program, tmp_path)


def test_latex_tables_fit_the_page(create_results, run_program, tmp_path):
    datasets = [f"prostate-outcome-{number}" for number in range(9)]
    methods = [f"random-forest:n_estimators={number}" for number in range(12)]
    results = create_results(datasets, methods, ("gain-ratio:k=50+mdl",), repeats=1, folds=2)
    assert "Overfull" not in compile_latex(results.render("latex"), run_program, tmp_path)
