"""The report in words and tables, which the terminal and the HTML file each lay out their way."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nli_core.analysis.scores.leaderboard import main_models
from nli_core.notation import p_value, percent, score, signed
from nli_core.report.build import Report
from nli_core.summaries.shortlists import shortlist_answer, shortlist_method
from nli_core.summaries.studies import TITLES, printed
from nli_core.wording import counted, listed

_REASONS_PER_L1 = 3


@dataclass(frozen=True)
class Listing:
    """Formatted cells. Columns are aligned right, but for the first and those in `words`."""

    header: list[str]
    rows: list[list[str]]
    words: tuple[int, ...] = ()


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


def outline(report: Report) -> list[Section]:
    """The sections that this run has something for, in order."""
    scores = (_corpus, _models, _corpora, _published, _classes)
    errors = (_confusions, _slices, _calibration, _sets, _reasons)
    sections = [section for part in (*scores, *errors) if (section := part(report))]
    claims = [row | {"title": row["claim"], "remedy": ""} for row in report["findings"]]
    return [
        *sections,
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
    length = f"An essay has {n:.0f} tokens on average." if (n := corpus["mean_tokens"]) else ""
    warned = [c for c in report["audit"] if (c["key"], c["status"]) == ("corpus", "warning")]
    lead = " ".join([corpus["summary"], *(check["summary"] for check in warned)])
    return Section("corpus", "Corpus", lead, note=f"{length} {corpus['notes']}".strip())


def _models(report: Report) -> Section:
    best = max(report["models"], key=lambda row: (row["n"], row["macro_f1"]))
    chance, majority = report["baselines"]["chance"], report["baselines"]["majority"]
    rows = [
        [row["model"], _ranged(row, "macro_f1", score), percent(row["accuracy"]), *_test(row)]
        for row in [*report["models"], *report["sentence_models"]]
    ]
    for name, row in (("(chance)", chance), ("(majority class)", majority)):
        rows.append([name, score(row["macro_f1"]), percent(row["accuracy"]), "", "", ""])
    header = ["Model", "Macro-F1 (95%)", "Accuracy", "Gain", "p", "Verdict"]
    lead = (
        f"The {best['model']} model {'leads with' if len(report['models']) > 1 else 'has'} "
        f"macro-F1 {_ranged(best, 'macro_f1', score)} "
        f"on {counted(best['n'], 'essay')}; chance is "
        f"{score(chance['macro_f1'])}."
    )
    note = "Intervals resample writers."
    for row in report["models"]:
        if row["n"] < best["n"]:
            note += f" The {row['model']} model covers only {counted(row['n'], 'essay')}."
    terms = report["descriptions"]
    if len(report["models"]) == 1:
        table = Listing(header[:3], [row[:3] for row in rows], (1,))
        return Section("models", "Models", lead, table, note, terms=terms)
    note += (
        f" Gain is macro-F1 over {report['reference']}, and p its paired permutation test by "
        "writer. “Borderline” passes that test but not the correction for the number of models."
    )
    return Section("models", "Models", lead, Listing(header, rows, (1, 5)), note, terms=terms)


def _test(row: Report) -> list[str]:
    if row.get("p") is None:
        return ["", "", row.get("verdict", "by sentence")]
    return [signed(row["difference"]), p_value(row["p"]), row["verdict"]]


def _corpora(report: Report) -> Section | None:
    if not (found := report["corpora"]):
        return None
    table = Listing(found["printed"][0], found["printed"][1:]) if found["printed"] else None
    return Section("corpora", "Within and across corpora", found["answer"], table, found["method"])


def _published(report: Report) -> Section | None:
    if not (paper := report["published"]):
        return None
    own = {row["model"]: row for row in [*report["models"], *report["sentence_models"]]}
    rows = [
        [
            row["title"],
            f"{row['macro_f1']:.4f}",
            _ranged(own[row["model"]], "macro_f1", "{:.4f}".format) if row["model"] in own else "–",
        ]
        for row in paper["rows"]
    ]
    lead = f"Macro-F1 as published by {paper['citation']}. Only the 2017 test set is comparable"
    lead += f", and this run was tested on {'it' if paper['comparable'] else 'other essays'}."
    table = Listing(["Model", "Published", "This run (95%)"], rows)
    return Section("published", "Beside the paper", lead, table)


def _classes(report: Report) -> Section:
    two = "{:.2f}".format
    present = [row for row in report["per_l1"] if row["n"]]
    rows = [
        [
            row["label"],
            f"{row['n']:,}",
            *(_ranged(row, key, two) for key in ("precision", "recall", "f1")),
        ]
        for row in present
    ]
    ranked = sorted(present, key=lambda row: row["f1"])
    worst, best = ranked[0], ranked[-1]
    lead = f"The {report['model']} model has an F1 of {two(best['f1'])} for every L1."
    if two(worst["f1"]) != two(best["f1"]):
        lead = (
            f"The {report['model']} model does best on {best['label']} (F1 {two(best['f1'])}) "
            f"and worst on {worst['label']} ({two(worst['f1'])})."
        )
    table = Listing(["L1", "Essays", "Precision (95%)", "Recall (95%)", "F1 (95%)"], rows)
    return Section("classes", "Scores by L1", lead, table)


def _confusions(report: Report) -> Section:
    if not report["confusions"]:
        return Section("confusions", "Confusions", f"The {report['model']} model makes no errors.")
    first = report["confusions"][0]
    lead = (
        f"The {report['model']} model's commonest error takes {first['gold']} for "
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
    table = Listing(["True L1", "Taken for", "Essays", "Share (95%)"], rows, (1,))
    return Section("confusions", "Confusions", lead, table)


def _slices(report: Report) -> Section | None:
    slices = report["slices"]
    if not slices["tested"]:
        return None
    lead = (
        f"{slices['worse'] or 'None'} of {counted(slices['tested'], 'slice')} of the essays "
        f"{'are' if slices['worse'] > 1 else 'is'} worse than the rest beyond noise."
    )
    rows = [
        [
            row["slice"],
            f"{row['n']:,}",
            _rate(row, "accuracy"),
            f"{row['rest']:.0%}",
            p_value(row["q"]),
        ]
        for row in slices["worst"]
    ]
    if not rows:
        return Section("slices", "Slices", lead)
    table = Listing(["Slice", "Essays", "Accuracy (95%)", "The rest", "q"], rows)
    note = "q is the p-value, corrected for the number of slices by Benjamini–Hochberg."
    return Section("slices", "Slices", lead, table, note)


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
        if row["n"] < (size := sizes[row["model"]]):
            note += f" Only {row['n']:,} of {size:,} from {row['model']} have probabilities."
    table = Listing(["Model", "ECE", "Noise", f"Top-{k} accuracy", "Verdict"], rows, (4,))
    return Section("calibration", "Calibration", lead, table, note)


def _sets(report: Report) -> Section | None:
    if not (sets := report["conformal"]):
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
    if (found := report["reasons"]) is None:
        return None
    title, labels = "What goes with each L1", report["labels"]
    if not found:
        return Section("reasons", title, "No pattern, word or phrase goes with an L1 beyond noise.")
    by_l1 = {label: [row for row in found if row["l1"] == label] for label in labels}
    lead = f"The test over the run's writers establishes {counted(len(found), 'reason')}"
    if lacking := [label for label in labels if not by_l1[label]]:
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
    table = Listing(["L1", "Reason", "Its writers", "The others", "Ratio", "q"], rows, (1,))
    return Section("reasons", title, f"{lead}.", table, note)


def _study(study: Report) -> Section:
    header, *rows = printed(study["key"], study["table"])
    table = Listing(header, rows, (len(header) - 1,) * (study["key"] == "ablation"))
    return Section(study["key"], TITLES[study["key"]], study["answer"], table, study["method"])


def _ranged(row: Report, key: str, write: Callable[[float], str]) -> str:
    values = [row[name] for name in (key, f"{key}_low", f"{key}_high")]
    return "–" if None in values else "{} ({}–{})".format(*map(write, values))


def _rate(row: Report, key: str) -> str:
    return f"{row[key]:.0%} ({100 * row['low']:.0f}–{row['high']:.0%})"
