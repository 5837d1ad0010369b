"""The report's sections as sentences and tables. `text.py` and `html.py` lay them out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nli_core.analysis.scores.leaderboard import main_models
from nli_core.formatting.notation import p_value, percent, score, signed
from nli_core.formatting.wording import counted, listed
from nli_core.report.build import Report
from nli_core.summaries import slices, writers
from nli_core.summaries.shortlists import shortlist_answer, shortlist_method
from nli_core.summaries.studies import TITLES, printed

_REASONS_PER_L1 = 3


@dataclass(frozen=True)
class Listing:
    """A table of formatted cells. Its first column is aligned left, and the rest to the right."""

    header: list[str]
    rows: list[list[str]]
    words: tuple[int, ...] = ()
    """The indices of other columns that hold words, and so are aligned left too."""


@dataclass(frozen=True)
class Section:
    """`lead` answers the section's question; `note` is its fine print."""

    key: str
    title: str
    lead: str
    table: Listing | None = None
    note: str = ""
    verdicts: list[Report] = field(default_factory=list)
    """Checks or findings, each with `key, status, title, summary, remedy`."""
    terms: dict[str, str] = field(default_factory=dict)
    """What the names in the table stand for."""
    further: list[str] = field(default_factory=list)
    """Paragraphs that follow the lead."""


def outline(report: Report) -> list[Section]:
    """The sections that this run has something for, in order."""
    scores = (_corpus, _models, _corpora, _published, _classes, _per_writer)
    errors = (_confusions, _causes, _slices, _doubtful_labels, _calibration, _sets, _reasons)
    sections = [make_section(report) for make_section in (*scores, *errors)]
    claims = [row | {"title": row["claim"], "remedy": ""} for row in report["findings"]]
    return [
        *(section for section in sections if section is not None),
        *map(_study, report["studies"].values()),
        Section("audit", "Audit", report["audit_summary"], verdicts=report["audit"]),
        Section("findings", "The paper's findings", report["findings_summary"], verdicts=claims),
    ]


def credit(report: Report) -> str:
    """Whose the essays are, and under what licence."""
    corpus = report["corpus"]
    licence = f"Licence: {corpus['licence']}" if corpus["licence"] else None
    return " ".join(f"{text.rstrip('.')}." for text in (corpus["credit"], licence) if text)


def _corpus(report: Report) -> Section:
    corpus = report["corpus"]
    lead, note = corpus["summary"], corpus["notes"]
    for check in report["audit"]:
        if check["key"] == "corpus" and check["status"] == "warning":
            lead += f" {check['summary']}"
    if corpus["mean_tokens"]:
        note = f"An essay has {corpus['mean_tokens']:.0f} tokens on average. {note}"
    return Section("corpus", "Corpus", lead, note=note.strip())


def _models(report: Report) -> Section:
    best = max(report["models"], key=lambda row: (row["n"], row["macro_f1"]))
    chance, majority = report["baselines"]["chance"], report["baselines"]["majority"]
    rows = [
        [
            row["model"],
            _with_interval(row, "macro_f1", score),
            percent(row["accuracy"]),
            *_test_cells(row),
        ]
        for row in [*report["models"], *report["sentence_models"]]
    ]
    for name, row in (("(chance)", chance), ("(majority class)", majority)):
        rows.append([name, score(row["macro_f1"]), percent(row["accuracy"]), "", "", ""])
    header = ["Model", "Macro-F1 (95%)", "Accuracy", "Gain", "p", "Verdict"]
    lead = (
        f"The {best['model']} model {'leads with' if len(report['models']) > 1 else 'has'} "
        f"macro-F1 {_with_interval(best, 'macro_f1', score)} "
        f"on {counted(best['n'], 'essay')}; chance is "
        f"{score(chance['macro_f1'])}."
    )
    note = "Intervals resample writers."
    for row in report["models"]:
        if row["n"] < best["n"]:
            note += f" The {row['model']} model covers only {counted(row['n'], 'essay')}."
    terms = report["descriptions"]
    if len(report["models"]) == 1:
        table = Listing(header[:3], [row[:3] for row in rows], words=(1,))
        return Section("models", "Models", lead, table, note, terms=terms)
    note += (
        f" Gain is macro-F1 over {report['reference']}, and p its paired permutation test by "
        "writer. “Borderline” passes that test but not the correction for the number of models."
    )
    table = Listing(header, rows, words=(1, 5))
    return Section("models", "Models", lead, table, note, terms=terms)


def _test_cells(row: Report) -> list[str]:
    if row.get("p") is None:
        return ["", "", row.get("verdict", "by sentence")]
    return [signed(row["difference"]), p_value(row["p"]), row["verdict"]]


def _corpora(report: Report) -> Section | None:
    found = report["corpora"]
    if not found:
        return None
    table = Listing(found["printed"][0], found["printed"][1:]) if found["printed"] else None
    return Section("corpora", "Within and across corpora", found["answer"], table, found["method"])


def _published(report: Report) -> Section | None:
    paper = report["published"]
    if not paper:
        return None
    own = {row["model"]: row for row in [*report["models"], *report["sentence_models"]]}
    rows = [
        [
            row["title"],
            f"{row['macro_f1']:.4f}",
            _with_interval(own[row["model"]], "macro_f1", "{:.4f}".format)
            if row["model"] in own
            else "–",
        ]
        for row in paper["rows"]
    ]
    lead = f"Macro-F1 as published by {paper['citation']}. Only the 2017 test set is comparable"
    lead += f", and this run was tested on {'it' if paper['comparable'] else 'other essays'}."
    table = Listing(["Model", "Published", "This run (95%)"], rows)
    return Section("published", "Beside the paper", lead, table)


def _classes(report: Report) -> Section:
    two_digits = "{:.2f}".format
    present = [row for row in report["per_l1"] if row["n"]]
    rows = [
        [
            row["label"],
            f"{row['n']:,}",
            *(_with_interval(row, key, two_digits) for key in ("precision", "recall", "f1")),
        ]
        for row in present
    ]
    ranked = sorted(present, key=lambda row: row["f1"])
    worst, best = ranked[0], ranked[-1]
    lead = f"The {report['model']} model has an F1 of {two_digits(best['f1'])} for every L1."
    if two_digits(worst["f1"]) != two_digits(best["f1"]):
        lead = (
            f"The {report['model']} model does best on {best['label']} "
            f"(F1 {two_digits(best['f1'])}) and worst on {worst['label']} "
            f"({two_digits(worst['f1'])})."
        )
    table = Listing(["L1", "Essays", "Precision (95%)", "Recall (95%)", "F1 (95%)"], rows)
    return Section("classes", "Scores by L1", lead, table)


def _confusions(report: Report) -> Section:
    if not report["confusions"]:
        lead = f"The {report['model']} model misclassifies no essay."
        return Section("confusions", "Confusions", lead)
    first = report["confusions"][0]
    lead = (
        f"The {report['model']} model most often takes {first['gold']} for "
        f"{first['predicted']}: {first['row_share']:.0%} of {counted(first['row_total'], 'essay')}."
    )
    rows = [
        [
            row["gold"],
            row["predicted"],
            f"{row['n']:,} of {row['row_total']:,}",
            _rate(row, "row_share"),
        ]
        for row in report["confusions"]
    ]
    table = Listing(["True L1", "Taken for", "Essays", "Share (95%)"], rows, words=(1,))
    return Section("confusions", "Confusions", lead, table)


def _causes(report: Report) -> Section | None:
    if not report["causes"]:
        return None
    rows, paragraphs = [], []
    for cell in report["causes"]:
        name = f"{cell['gold']} taken for {cell['predicted']}"
        paragraphs.append(f"{name}: {cell['summary']}")
        for place, word in enumerate(cell["words"]):
            in_cell = f"{word['essays']:,} of {cell['n']:,}"
            rows.append(
                [name if place == 0 else "", word["cause"], f"{word['share']:.0%}", in_cell]
            )
    table = (
        Listing(["Cell", "Word", "Share of the gap", "Essays"], rows, words=(1,)) if rows else None
    )
    note = (
        "The gap is how much further the model leans to the wrong L1 in the cell than in the "
        "essays that it gets right. It is about the model, not the language."
    )
    lead, *others = paragraphs
    return Section("causes", "Causes of the largest cells", lead, table, note, further=others)


def _slices(report: Report) -> Section | None:
    found = report["slices"]
    if not found["tested"]:
        return None
    note = f"{slices.METHOD} {found['note']}".strip()
    if not found["worst"]:
        return Section("slices", "Slices", found["summary"], note=note)
    table = _listing([slices.slice_cells(row) for row in found["worst"]], words=(2,))
    verb = "stands" if found["worse"] == 1 else "stand"
    note = (
        f"{found['worse']} of {counted(found['tested'], 'slice')} {verb} out. “Wrongly called” "
        f"counts the essays of other L1s. {note}"
    )
    return Section("slices", "Slices", found["summary"], table, note)


def _doubtful_labels(report: Report) -> Section:
    found = report["doubtful_labels"]
    if not found["writers"]:
        return Section("doubtful", "Doubtful labels", found["summary"])
    lead = f"These writers' essays speak most against their label. {found['summary']}"
    table = _listing([writers.doubtful_cells(row) for row in found["writers"]], words=(1, 2))
    return Section("doubtful", "Doubtful labels", lead, table, found["method"])


def _per_writer(report: Report) -> Section | None:
    found = report["per_writer"]
    if found is None:
        return None
    table = _listing([writers.per_writer_cells(row) for row in found["table"]])
    note = writers.PER_WRITER_METHOD
    return Section("writers", "Scores by writer", found["summary"], table, note)


def _listing(rows: list[dict[str, str]], words: tuple[int, ...] = ()) -> Listing:
    """A table from rows that have their cells by column title."""
    return Listing(list(rows[0]), [list(row.values()) for row in rows], words)


def _calibration(report: Report) -> Section:
    if not report["calibration"]:
        return Section("calibration", "Calibration", "The predictions have no probabilities.")
    names = main_models(list(report["descriptions"]))
    shown = [row for row in report["calibration"] if row["model"] in names]
    first, k = report["calibration"][0], min(3, len(report["labels"]) // 2)
    lead = (
        f"The {first['model']} model is {first['verdict']}: with the L1s weighted equally, it is "
        f"{first['confidence']:.0%} sure on average and right {first['accuracy']:.0%} of the time."
    )
    rows = [
        [
            row["model"],
            score(row["error"]),
            score(row["noise"]),
            percent(row["top_k"][k - 1]["accuracy"]),
            row["verdict"],
        ]
        for row in shown
    ]
    note = (
        "ECE is the class-balanced expected calibration error over 10 bins. A perfectly calibrated "
        "model stays below “Noise” 95% of the time on as many predictions."
    )
    sizes = {row["model"]: row["n"] for row in [*report["models"], *report["sentence_models"]]}
    for row in shown:
        size = sizes[row["model"]]
        if row["n"] < size:
            note += f" Only {row['n']:,} of {size:,} from {row['model']} have probabilities."
    table = Listing(["Model", "ECE", "Noise", f"Top-{k} accuracy", "Verdict"], rows, words=(4,))
    return Section("calibration", "Calibration", lead, table, note)


def _sets(report: Report) -> Section | None:
    sets = report["conformal"]
    if not sets:
        return None
    lead = shortlist_answer(sets, len(report["labels"]))
    rows = [
        [row["label"], f"{row['n']:,}", _rate(row, "coverage"), f"{row['mean_size']:.1f}"]
        for row in sets["by_label"]
    ]
    note = f"These are the {report['model']} model's. {shortlist_method(sets)}"
    table = Listing(["L1", "Essays", "Coverage (95%)", "Mean size"], rows)
    return Section("sets", "Conformal sets", lead, table, note)


def _reasons(report: Report) -> Section | None:
    found = report["reasons"]
    if found is None:
        return None
    title, labels = "What goes with each L1", report["labels"]
    if not found:
        return Section("reasons", title, "No pattern, word or phrase goes with an L1 beyond noise.")
    by_l1 = {label: [row for row in found if row["l1"] == label] for label in labels}
    lead = f"The test over the run's writers finds {counted(len(found), 'reason')}"
    lacking = [label for label in labels if not by_l1[label]]
    if lacking:
        lead += f", and none for {listed(lacking, last='or')}"
    rows = [
        [
            row["l1"],
            row["name"],
            f"{row['users']:,} of {row['writers']:,}",
            f"{row['other_users']:,} of {row['other_writers']:,}",
            f"{row['ratio']:.1f}",
            p_value(row["q"]),
        ]
        for own in by_l1.values()
        for row in own[:_REASONS_PER_L1]
    ]
    note = (
        "Ratio is of the rates per word. The test compares writers within each prompt, and q is "
        f"corrected for all that was tested. At most {_REASONS_PER_L1} are listed for an L1."
    )
    table = Listing(["L1", "Reason", "Its writers", "The others", "Ratio", "q"], rows, words=(1,))
    return Section("reasons", title, f"{lead}.", table, note)


def _study(study: Report) -> Section:
    header, *rows = printed(study["key"], study["table"])
    ends_in_words = study["key"] in ("ablation", "change")
    table = Listing(header, rows, (len(header) - 1,) if ends_in_words else ())
    return Section(study["key"], TITLES[study["key"]], study["answer"], table, study["method"])


def _with_interval(row: Report, key: str, write: Callable[[float], str]) -> str:
    values = [row[name] for name in (key, f"{key}_low", f"{key}_high")]
    if None in values:
        return "–"
    value, low, high = map(write, values)
    return f"{value} ({low}–{high})"


def _rate(row: Report, key: str) -> str:
    return f"{row[key]:.0%} ({100 * row['low']:.0f}–{row['high']:.0%})"
