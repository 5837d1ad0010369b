"""Table 2 and the studies' tables, as LaTeX sets them."""

import shutil
import subprocess

import pandas as pd
import pytest
from pypdf import PdfReader

from nli_core.analysis.scores import leaderboard, published
from nli_core.formatting.export import to_latex
from nli_core.summaries import table_2
from nli_core.summaries.studies import printed, studies
from tests.analysis.planted import LABELS, answered
from tests.analysis.studied import studied_run

ODD = "gpt_4 & 100% [#1] {$x^2$}"


def board(imported=()):
    names = [row.model for row in published.TABLE_2[1:]]
    models = [*reversed(names), ODD]
    rows = {name: answered(LABELS * 20, 0.4 + 0.06 * n, seed=n) for n, name in enumerate(models)}
    return leaderboard.leaderboard(rows, "document", imported)


def typeset(latex, folder):
    """The text of the PDF, on a page as wide as ACL's, and what LaTeX had to say."""
    if not shutil.which("pdflatex"):
        pytest.skip("No pdflatex: install TeX, such as Debian's texlive-latex-base")
    preamble = r"\documentclass[11pt]{article}\usepackage{booktabs}\setlength{\textwidth}{16cm}"
    document = f"{preamble}\n\\begin{{document}}\n{latex}\\end{{document}}\n"
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    text = "".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)
    return squeezed(text), done.stdout


def squeezed(text):
    return "".join(text.replace("ﬁ", "fi").split())


def test_an_imported_model_is_not_the_papers_whatever_its_name():
    names = list(table_2.formatted(board(imported=["stacked"]))["Model"])
    assert names == [*(row.title for row in published.TABLE_2[:-1]), "stacked", ODD]


@pytest.mark.slow
def test_table_2_compiles_with_the_papers_row_names(tmp_path):
    latex = to_latex(
        *table_2.for_paper(board(), {"corpus": {"name": "my_corpus"}, "evaluation": {}})
    )
    text, log = typeset(latex, tmp_path)
    places = [text.index(squeezed(row.title)) for row in published.TABLE_2]
    assert places == sorted(places)
    assert all(f"{row.macro_f1:.4f}" in text for row in published.TABLE_2)
    assert text.count("*") == board()["verdict"].isin(["better", "worse"]).sum() > 0
    assert "4&100%[#1]" in text
    assert "Overfull" not in log


@pytest.mark.slow
def test_the_studies_tables_compile(tmp_path):
    found, latex = studies(studied_run(tmp_path / "run")), ""
    for study in found:
        header, *rows = printed(study.key, study.table.to_dict("records"))
        latex += to_latex(pd.DataFrame(rows, columns=header), study.method)
    text, log = typeset(latex, tmp_path)
    assert all(squeezed(name) in text for study in found for name in study.table["name"])
    assert "Overfull" not in log
