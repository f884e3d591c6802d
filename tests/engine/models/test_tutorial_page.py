import re
import shutil
from pathlib import Path

PAGE = (Path(__file__).parents[3] / "docs/tutorial.md").read_text(encoding="utf-8")


def test_commands_print_what_the_tutorial_quotes(run, shared, mirror):
    shutil.copy(shared / "formats/GSE51280_series_matrix.txt.gz", ".")
    output, quote_count = "", 0
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", PAGE.split("## 2.")[1], re.DOTALL):
        if language == "sh":
            options = " --no-figures" * ("compare" in block)
            output, _ = run(block.removeprefix("mbench") + options)
        else:
            assert " ".join(block.split()) in " ".join(output.split())
            quote_count += 1
    assert quote_count == 3
    assert Path("predictions.csv").read_text().count("True") == 42
