"""A run as stored data."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec
import pandas as pd

from nli_core.annotate.parsed import Edit
from nli_core.errors import Advice, L1LensError
from nli_core.models.recipes import Recipe
from nli_core.results import Score, SentenceScore, Verdict
from nli_core.runs.edits import by_essay, edit_table
from nli_core.runs.folder import read_info, read_table
from nli_core.runs.writing import recover
from nli_core.schema import WHOLE_ESSAY, RunInfo


class StoredRun:
    """A run folder. Tables load on first use and are shared: treat them as read-only."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path = path
        self.info = info
        self.name = path.name
        self.labels = info["labels"]
        self.language = info["settings"].get("language", "en")
        self.models = info["models"]
        """The whole-essay models. The first is the default. See `with_models`."""
        self.sentence_models = info["sentence_models"]
        self.scoring_models = info.get("scoring_models", [])
        """The whole-essay models that can score new text, the default first."""
        self.recipes = msgspec.convert(info["recipes"], dict[str, Recipe])
        """What each trained model was made of. An imported run has none."""
        trained = [name for name in self.sentence_models if name not in info.get("imported", {})]
        self.sentence_model = next(iter([*trained[::-1], *self.sentence_models]), None)
        """The model that gives each sentence of an essay its probabilities, if there is any."""
        self.stamp = f"{path}@{(path / 'run.json').stat().st_mtime_ns}"
        """Changes whenever the folder is rewritten; a key for caches."""
        self._tables: dict[str, pd.DataFrame] = {}
        self._predictions: dict[tuple[str, bool], pd.DataFrame] = {}
        self._edits: dict[str, dict[str, tuple[Edit, ...]]] = {}
        self._texts: dict[str, str] = {}
        self._tried: tuple[Path, int] | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open and check a run folder."""
        folder = Path(path).resolve()
        if not folder.exists():
            recover(folder)
        return cls(folder, read_info(folder))

    def with_models(self) -> Self:
        """This run, unless it is a corpus that was added just to be searched."""
        if not self.models:
            raise L1LensError(
                f"“{self.name}” holds essays to search, and no model. To get one, train ",
                Advice("with `l1lens train`.", "on the Data page.", "with `train`."),
            )
        return self

    @property
    def default_model(self) -> str:
        """The model that every page, report and method uses unless another is named."""
        return self.with_models().models[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r}, {len(self.labels)} labels)"

    def describe(self, model: str) -> str:
        """What a model is, in a phrase."""
        if imported := self.info.get("imported", {}).get(model):
            return imported["description"]
        return self.recipes[model].description if model in self.recipes else "Not described"

    def table(self, name: str) -> pd.DataFrame | None:
        """The table `<name>.parquet`, or None if this run has none."""
        return self._table(name) if f"{name}.parquet" in self.info["files"] else None

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_table(self.path, f"{name}.parquet")
        return self._tables[name]

    @property
    def essays(self) -> pd.DataFrame:
        """One row per essay, those that only served for training included."""
        return self._table("essays")

    @property
    def documents(self) -> pd.DataFrame:
        """One row per held-out essay and whole-essay model."""
        return self._table("documents")

    @property
    def sentences(self) -> pd.DataFrame | None:
        """One row per held-out sentence."""
        return self.table("sentences")

    @property
    def rankings(self) -> pd.DataFrame | None:
        """One row per task and feature that recursive elimination kept."""
        return self.table("rankings")

    def edits(self) -> pd.DataFrame:
        """One row per correction: `id, start, end, original, correction, type, code`.

        Where there are any, `essays["corrected"]` says which essays somebody corrected at all.
        """
        table = self.table("edits")
        return edit_table([], []) if table is None else table

    def edits_of(self, essay_id: str, *, as_trained: bool = False) -> tuple[Edit, ...] | None:
        """An essay's corrections; None if nobody made any or, `as_trained`, no model saw them."""
        column = "edits_seen" if as_trained else "corrected"
        if column not in self._edits:
            having = self.essays["id"][self.essays[column]] if column in self.essays else []
            self._edits[column] = by_essay(self.edits(), having)
        return self._edits[column].get(essay_id)

    def predictions(self, model: str, *, prompt_withheld: bool = False) -> pd.DataFrame:
        """One model's held-out predictions, in the same columns for essays and sentences.

        They are `id, index, start, end, writer, fold, gold, predicted, n_tokens, prompt, level,
        confidence` and `p_<L1>`. For essays `index` is -1 and `start` and `end` are absent.
        A model without probabilities has NaN in `confidence` and `p_<L1>`.
        """
        key = (model, prompt_withheld)
        if key not in self._predictions:
            rows = self._rows(model, prompt_withheld)
            about = self.essays[["id", "writer", "fold", "prompt", "level"]]
            rows = rows.drop(columns=["model", "writer", "fold"], errors="ignore")
            rows = rows.merge(about, on="id", how="left")
            columns = [f"p_{label}" for label in self.labels]
            scores = pd.DataFrame(rows.reindex(columns=columns).to_numpy(float), columns=columns)
            parts = [rows.drop(columns=columns, errors="ignore"), scores]
            self._predictions[key] = pd.concat(
                [*parts, scores.max(axis=1).rename("confidence")], axis=1
            )
        return self._predictions[key]

    def _rows(self, model: str, prompt_withheld: bool) -> pd.DataFrame:
        if model in self.sentence_models[:1]:
            return self._table("sentences")
        if model in self.sentence_models:
            others = self._table("other_sentences")
            return others[others["model"] == model]
        if model not in self.models:
            raise self._unknown(model)
        rows = self.table("unprompted") if prompt_withheld else None
        if rows is None or not (rows["model"] == model).any():
            rows = self.documents
        return rows[rows["model"] == model].assign(index=WHOLE_ESSAY)

    def texts(self) -> dict[str, str]:
        """Essay text by id: the run's own, or joined from the corpus if it is on this machine."""
        if not self._texts:
            stored = self.table("texts")
            self._texts = self._fetched() if stored is None else dict(stored[["id", "text"]].values)
        return self._texts

    def _fetched(self) -> dict[str, str]:
        """The essays of a named corpus, which may arrive at any time. Each copy is tried once."""
        from nli_core.corpus import find_named

        name = self.info["corpus"].get("fetch_name")
        path = find_named(name) if name else None
        if path is None or self._tried == (version := (path, path.stat().st_mtime_ns)):
            return {}
        from nli_core.runs.texts import join_corpus

        with suppress(L1LensError):  # A damaged copy counts as none: the download is offered again.
            if texts := join_corpus(self.essays, self.info, path):
                return texts
        self._tried = version
        return {}

    def held_out(self, essay_id: str, model: str | None = None) -> Score:
        """A corpus essay's stored predictions. Its texts are empty where the run lacks them.

        `model` chooses the whole-essay answer or, if it is a sentence model, the sentences'.
        """
        rows = self.documents[self.documents["id"] == essay_id]
        verdicts = {row["model"]: self._verdict(row) for row in rows.to_dict("records")}
        if not verdicts:
            raise L1LensError(
                f"The run has no held-out essay {essay_id!r}. Ids are text, as in `essays`."
            )
        if model is not None and model not in (*self.models, *self.sentence_models):
            raise self._unknown(model)
        sentence_model = model if model in self.sentence_models else self.sentence_model
        if model is None or model not in verdicts:
            model = next(name for name in self.models if name in verdicts)
        text = self.texts().get(essay_id, "")

        evidence = _rows_of(self.table("evidence"), essay_id, model)
        logits = {
            index: {label: float(row[f"e_{label}"]) for label in self.labels}
            for index, row in evidence.items()
        }
        judged = {}
        if sentence_model is not None:
            first = sentence_model == self.sentence_models[0]
            table = self.table("sentences" if first else "other_sentences")
            judged = _rows_of(table, essay_id, sentence_model)
        sentences = []
        for index, row in sorted((judged or evidence).items()):
            if index != WHOLE_ESSAY:
                verdict, start, end = self._verdict(row), int(row["start"]), int(row["end"])
                sentences.append(
                    SentenceScore(
                        verdict.predicted,
                        verdict.probabilities,
                        text[start:end],
                        start,
                        end,
                        logits.get(index, {}),
                    )
                )
        return Score(
            verdicts[model].predicted,
            verdicts[model].probabilities,
            model,
            text,
            int(rows["n_tokens"].fillna(0).iloc[0]),
            verdicts,
            sentences,
            sentence_model=sentence_model,
            baseline=logits.get(WHOLE_ESSAY, {}),
        )

    def _unknown(self, model: str) -> L1LensError:
        known = ", ".join([*self.models, *self.sentence_models])
        return L1LensError(f"The run has no model “{model}”. Choose one of: {known}.")

    def _verdict(self, row: dict[str, Any]) -> Verdict:
        values = {label: row.get(f"p_{label}") for label in self.labels}
        known = {label: float(p) for label, p in values.items() if p is not None and pd.notna(p)}
        return Verdict(row.get("predicted", ""), known)


def _rows_of(table: pd.DataFrame | None, essay_id: str, model: str) -> dict[int, dict[Any, Any]]:
    """One model's rows about the parts of one essay, by their `index`."""
    if table is None:
        return {}
    own = table[table["id"] == essay_id].to_dict("records")
    return {row["index"]: row for row in own if row.get("model", model) == model}
