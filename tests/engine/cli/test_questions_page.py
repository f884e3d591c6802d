"""The commands of docs/questions.md run, and print the kind of sentence that the page quotes."""

import re
import shlex
from pathlib import Path

from mbench.cli import run

PAGE = (Path(__file__).parents[3] / "docs/questions.md").read_text(encoding="utf-8")


def test_the_commands_print_the_quoted_answers(mirror, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("proliferation.txt").write_text("AURKA\nCCNB1\nCDC20\nMYBL2\nUBE2C\n")
    for command in re.findall(r"^mbench (.*)", PAGE, re.MULTILINE):
        name, *arguments = shlex.split(command)
        if name == "compare":
            protocol = [] if "--protocol" in arguments else ["--protocol", "cv:folds=5,repeats=1"]
            arguments += [*protocol, "--jobs", "1", "--no-figures"]
        assert run([name, *arguments]) == 0, command
    output = " ".join(capsys.readouterr().out.split())
    assert Path("panel.mbench").exists()
    # Fewer folds change the numbers and the verdicts.
    for phrase in (
        "On studies that it was not trained on, dlda after f-test:k=50 scores a mean of",
        "to age, gender and summarygrade: dlda after f-test:k=50 scores",
        "The smallest adequate panel for dlda has",
        "random lists of its size: dlda after",
        "The learning curve of dlda after f-test:k=50",
    ):
        assert phrase in PAGE
        assert phrase in output
