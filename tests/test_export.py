import csv
import io

import pandas as pd

from nli_core.formatting.export import to_csv, to_latex


def read(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_formulas_stay_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+1", "-a", "-1+2", "@b", " =c", "\t=d"]
    table = pd.DataFrame({"=head": texts, "kind": pd.Categorical(texts), "gap": -1.5})
    assert read(to_csv(table)) == [
        ["'=head", "kind", "gap"],
        *([f"'{text}", f"'{text}", "-1.5"] for text in texts),
    ]
    assert table["=head"].tolist() == texts


def test_other_text_reads_back_unchanged():
    texts = ['a "b", c', "one\n=two", "one\r=two", "עברית 🙂", "007", "a-b", "-1.5"]
    assert read(to_csv(pd.DataFrame({"text": texts})))[1:] == [[text] for text in texts]


def test_control_characters_are_not_written():
    table = pd.DataFrame({"a\x1b[2J": ["b\a.txt", "\x1b=1"]})
    assert read(to_csv(table)) == [["a [2J"], ["b .txt"], ["' =1"]]


def test_latex_escapes_every_cell():
    table = pd.DataFrame({"Model": [r"[a_b] & \c", "50%"], "p": ["<0.001", None]})
    latex = to_latex(table, "#1 −2")
    assert r"{[}a\_b{]} \& \textbackslash{}c & \textless{}0.001 \\" in latex
    assert r"50\% &  \\" in latex
    assert r"\begin{tabular}{lr}" in latex
    assert r"\caption{\#1 $-$2}" in latex
