"""What a version offers and answers, as plain data. A release's copy is in `tests/fixtures`."""

import dataclasses
import inspect
import pkgutil

import typer

NAMES = [
    *(f"nli_core:{name}" for name in ("train", "load_run", "LinearSVM", "L1LensError")),
    *(
        f"nli_core:Run.{name}"
        for name in (
            *("predictions", "texts", "table", "score", "explain"),
            *("held_out", "explain_held_out", "concordance"),
        )
    ),
    *(f"nli_core.corpus:{name}" for name in ("read_corpus", "summarise", "fetch")),
    *(f"nli_core.corpus:{name}" for name in ("ReadOptions", "Corpus", "Essay")),
    *(f"nli_core.importing:{name}" for name in ("import_predictions", "ImportOptions", "Imported")),
    *(f"nli_core.report:{name}" for name in ("build_report", "render_text", "render_html")),
    *(
        f"nli_core.results:{name}"
        for name in ("Verdict", "SentenceScore", "Score", "Contribution", "Explanation", "Context")
    ),
    "nli_core.training:add_rankings",
    "nli_core.training:add_studies",
    "nli_core.scoring.transfer:score_corpus",
    *(
        f"nli_core:Run.{name}"
        for name in (
            *("describe", "splits", "evaluate", "tokens", "counts"),
            *("compare", "confusion", "search", "contrast"),
        )
    ),
    *(f"nli_core:Run.{name}" for name in ("reasons", "edits", "edits_of")),
    *(f"nli_core.results:{name}" for name in ("PatternMatch", "Reason")),
    "nli_core:load_corpus",
    "nli_core.importing:ask",
    "nli_core.training:add_reasons",
    "nli_core.runs.pseudonyms:as_stored",
    "nli_core.features.catalogue:Family",
    "nli_core.features.streams:of_tokens",
    *(f"nli_core.models.recipes:{name}" for name in ("Recipe", "View")),
]

# What later versions prepare before parsing, and a format 1 run must go on seeing as it is.
UNPREPARED = (
    "My Garden\r\n\r\n  Besides, the teacher’s friend likes the “old” gar-\nden…\u00a0Indeed, a "
    "student sells\nthe lamp.when it rains , my friend opens the window."
)


def commands():
    """Each command's flags and arguments, with their defaults."""
    from nli_core.cli.app import app

    return {
        name: {
            flag if flag.startswith("-") else f"argument {place}": _plain(parameter.default)
            for place, parameter in enumerate(command.params)
            for flag in parameter.opts
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def signatures():
    """Each public name's parameters in order, as `[name, kind, default]`."""
    found = {}
    for name in NAMES:
        thing = pkgutil.resolve_name(name)
        is_error = inspect.isclass(thing) and issubclass(thing, Exception)
        parameters = [] if is_error else inspect.signature(thing).parameters.values()
        found[name] = [
            [
                one.name,
                one.kind.name,
                "required" if one.default is one.empty else _plain(one.default),
            ]
            for one in parameters
        ]
    return found


def json_keys(run, corpus):
    """The paths of the keys that `score`, `inspect` and `report` print with `--json`."""
    from nli_core.corpus import read_corpus, summarise
    from nli_core.report import build_report

    records = {
        "score": run.score(UNPREPARED).to_dict(),
        "inspect": summarise(read_corpus(str(corpus))),
        "report": build_report(run),
    }
    return {name: sorted(set(_paths(record))) for name, record in records.items()}


def answers(run, text):
    """A run's scores, explanations and refits."""
    found = {}
    for name, given in {"plain": text, "unprepared": UNPREPARED}.items():
        score = run.score(given)
        found[f"score {name}"] = {
            "probabilities": {model: one.probabilities for model, one in score.verdicts.items()},
            "candidates": score.candidates,
            "spans": [[one.start, one.end] for one in score.sentences],
            "last sentence": score.sentences[-1].probabilities,
        }
        found[f"explain {name}"] = _explained(run.explain(given))
    found["explain sentence"] = _explained(run.explain(UNPREPARED, sentence=0))
    for model in ("ensemble", "document", "stacked", "baseline-chars", None):
        part = {"model": model} if model else {"sentence": 1}
        found[f"stored {model}"] = _explained(run.explain_held_out("e007", **part))
        found[f"refit {model}"] = _explained(run.explain_held_out("e007", **part, refit=True))
    return found


def searches(run):
    """What a run's searches and a contrast count. Their tests may change, and are left out."""
    found = {}
    for query in ("furthermore ,", "[pos=ADJ] book|lamp", "[dep=dobj & head.lemma=like]", "b*"):
        search = run.search(query)
        counts = search.by_l1[["hits", "words", "writers", "writers_using", "per_1000"]]
        lines = search.lines("German")[["id", "match", "start", "end"]]
        found[query] = {"by_l1": counts.to_dict("index"), "lines": sorted(lines.values.tolist())}
    rows = run.contrast("German").to_dict()["rows"]
    found["contrast"] = {
        row["feature"]: [row["writers_l1"], row["writers_other"], row["log_ratio"]]
        for row in rows
        if row["family"] == "word" and " " not in row["feature"]
    }
    return found


def reasons(run):
    """The reasons that a run gives for each L1's first essay."""
    firsts = run.essays.drop_duplicates("gold")
    return {
        gold: [[one.feature, one.value] for one in run.reasons(run.held_out(essay), gold)]
        for essay, gold in zip(firsts["id"], firsts["gold"], strict=True)
    }


def _explained(why):
    return {
        "pair": [why.label, why.against],
        "score": float(why.score),
        "bias": float(why.bias),
        "families": {family: float(total) for family, total in why.families.items()},
        "strongest": [abs(feature.value) for feature in why.features[:3]],
        "highlighted": sum(value for _, _, value in why.highlights),
    }


def _plain(value):
    if dataclasses.is_dataclass(value) or not isinstance(value, str | int | float | None):
        return "other"
    return value


def _paths(record, prefix=""):
    if isinstance(record, dict):
        for key, value in record.items():
            yield f"{prefix}{key}"
            yield from _paths(value, f"{prefix}{key}.")
    elif isinstance(record, list):
        for value in record:
            yield from _paths(value, prefix)
