"""The `StoredRun` class, which reads the tables of a run folder. `Run` builds on it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec
import pandas as pd

from nli_core.annotate.parsed import Edit
from nli_core.corpus import find_named
from nli_core.errors import Advice, L1LensError
from nli_core.models.recipes import Recipe
from nli_core.results import Score, SentenceScore, Verdict
from nli_core.runs.edits import edit_table, edits_by_essay
from nli_core.runs.folder import read_info, read_table
from nli_core.runs.texts import join_fetched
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
        self.sentence_model = trained[-1] if trained else next(iter(self.sentence_models), None)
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
        """Open and check a run folder. Unlike `load_run`, this accepts one with no model."""
        folder = Path(path).resolve()
        if not folder.exists():
            recover(folder)
        return cls(folder, read_info(folder))

    def reload(self) -> None:
        """Read the run's folder again, after something was added to it."""
        path, info = self.path, read_info(self.path)
        vars(self).clear()  # Subclasses cache what they worked out from the old tables.
        type(self).__init__(self, path, info)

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
        """Say in a phrase what a model is.

        Parameters
        ----------
        model : str
            One of `models` or `sentence_models`.

        Returns
        -------
        str

        Examples
        --------
        >>> from nli_core import load_run
        >>> load_run().describe("baseline-words")
        'Single words only'
        """
        imported = self.info.get("imported", {}).get(model)
        if imported:
            return imported["description"]
        return self.recipes[model].description if model in self.recipes else "Not described"

    def table(self, name: str) -> pd.DataFrame | None:
        """Return one of the run folder's tables.

        Parameters
        ----------
        name : str
            The file's name without `.parquet`, such as "studies". docs/reference.md lists the
            tables and their columns.

        Returns
        -------
        DataFrame or None
            None if the run has no such table. It is shared, so copy it before changing it.

        Raises
        ------
        L1LensError
            If the file is damaged.
        """
        return self._table(name) if f"{name}.parquet" in self.info["files"] else None

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_table(self.path, f"{name}.parquet")
        return self._tables[name]

    @property
    def essays(self) -> pd.DataFrame:
        """A row for each essay, including those that only served for training.

        - `id`, `writer`, `gold`: the essay, its writer and its true L1.
        - `prompt`, `level`: missing where the corpus has none.
        - `fold`: the fold that held it out, or -1 if none did.
        - `n_tokens`, `checksum`: its length, and the SHA-256 of its text.
        - `copy_group`: a number that copies of one text share.
        - `meta_<name>`: each column of your own that was kept.
        """
        return self._table("essays")

    @property
    def documents(self) -> pd.DataFrame:
        """A row for each held-out essay and whole-essay model.

        The columns are `id`, `writer`, `fold`, `gold`, `n_tokens`, `model`, `predicted`, and
        `p_<L1>` for each L1's probability. `predictions` gives one model's rows.
        """
        return self._table("documents")

    @property
    def sentences(self) -> pd.DataFrame | None:
        """A row for each held-out sentence, by the first sentence model. None without one.

        The columns are the essay's `id`, the sentence's `index` in it, its characters
        `start:end`, `n_tokens`, `gold`, `predicted`, and `p_<L1>` for each L1's probability.
        """
        return self.table("sentences")

    @property
    def rankings(self) -> pd.DataFrame | None:
        """The features as recursive elimination ranked them. None if they were not ranked.

        There is a row for each `task` (document or sentence) and feature, with its `rank`, its
        `bin` of ranks, `family`, `feature`, `feature_id`, and `l1`, the L1 that it points to.
        """
        return self.table("rankings")

    def edits(self) -> pd.DataFrame:
        """Return the corrections that came with the corpus.

        Where there are any, `essays["corrected"]` says which essays somebody corrected at all.

        Returns
        -------
        DataFrame
            A row for each correction, and no rows if the corpus has none.

            - `id`, `start`, `end`: the essay, and the characters that were corrected.
            - `original`, `correction`: the words before and after; missing in a run without text.
            - `type`, `code`: ERRANT's type, such as `M:DET`, and the corpus's own code.
        """
        table = self.table("edits")
        return edit_table([], []) if table is None else table

    def edits_of(self, essay_id: str, *, as_trained: bool = False) -> tuple[Edit, ...] | None:
        """Return one essay's corrections.

        Parameters
        ----------
        essay_id : str
            The essay's id.
        as_trained : bool, default False
            Give them only if a model was trained with them.

        Returns
        -------
        tuple of Edit or None
            Each has the fields of a row of `edits`. It is empty if the essay needed no
            correction, and None if nobody corrected it.
        """
        column = "edits_seen" if as_trained else "corrected"
        if column not in self._edits:
            having = self.essays["id"][self.essays[column]] if column in self.essays else []
            self._edits[column] = edits_by_essay(self.edits(), having)
        return self._edits[column].get(essay_id)

    def predictions(self, model: str, *, prompt_withheld: bool = False) -> pd.DataFrame:
        """Return one model's held-out predictions.

        Parameters
        ----------
        model : str
            One of `models` or `sentence_models`.
        prompt_withheld : bool, default False
            Give the answers of a model that is not told the essay's prompt, as with pasted text.

        Returns
        -------
        DataFrame
            A row for each held-out essay or sentence. It is shared, so copy it before changing it.

            - `id`, `writer`, `fold`, `prompt`, `level`: as in `essays`.
            - `index`: the sentence's place in its essay, or -1 for a whole essay.
            - `start`, `end`: for sentences only, their characters in the essay.
            - `gold`, `predicted`, `n_tokens`: the true L1, the answer and the length.
            - `p_<L1>`, `confidence`: each L1's probability, and the highest of them. They are NaN
              for an imported model that gave none.

        Raises
        ------
        L1LensError
            If the run has no such model.

        Examples
        --------
        >>> from nli_core import load_run
        >>> rows = load_run().predictions("ensemble")
        >>> accuracy = (rows["gold"] == rows["predicted"]).mean()
        >>> bool(accuracy > 1 / 8)
        True
        """
        key = (model, prompt_withheld)
        if key not in self._predictions:
            rows = self._rows(model, prompt_withheld)
            about = self.essays[["id", "writer", "fold", "prompt", "level"]]
            rows = rows.drop(columns=["model", "writer", "fold"], errors="ignore")
            rows = rows.merge(about, on="id", how="left")
            columns = [f"p_{label}" for label in self.labels]
            scores = pd.DataFrame(rows.reindex(columns=columns).to_numpy(float), columns=columns)
            confidence = scores.max(axis=1).rename("confidence")
            rest = rows.drop(columns=columns, errors="ignore")
            self._predictions[key] = pd.concat([rest, scores, confidence], axis=1)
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
        """Return the text of the essays.

        A run without text finds it in its corpus, if that is one which `fetch` has downloaded.

        Returns
        -------
        dict of str to str
            Each essay's text by its id. It is empty if the essays are not at hand.
        """
        if not self._texts:
            stored = self.table("texts")
            self._texts = self._fetched() if stored is None else dict(stored[["id", "text"]].values)
        return self._texts

    def _fetched(self) -> dict[str, str]:
        """The essays of a named corpus, which may arrive at any time. Each copy is tried once."""
        name = self.info["corpus"].get("fetch_name")
        path = find_named(name) if name else None
        if path is None:
            return {}
        version = (path, path.stat().st_mtime_ns)
        if version == self._tried:
            return {}
        texts = {}
        with suppress(L1LensError):  # A damaged copy counts as none: the download is offered again.
            texts = join_fetched(self.essays, self.info, path)
        if not texts:
            self._tried = version
        return texts

    def held_out(self, essay_id: str, model: str | None = None) -> Score:
        """Return what the models that had not seen a corpus essay answered for it.

        Parameters
        ----------
        essay_id : str
            The id of a held-out essay.
        model : str, optional
            The model for the whole-essay answer, by default `default_model`; or a sentence model,
            for the sentences' answers.

        Returns
        -------
        Score
            With every model's answer in `verdicts`. Its texts are empty if the run lacks them.

        Raises
        ------
        L1LensError
            If the run has no such model, or did not hold that essay out.

        Examples
        --------
        >>> from nli_core import load_run
        >>> run = load_run()
        >>> first = run.predictions("ensemble").iloc[0]
        >>> run.held_out(first["id"]).predicted == first["predicted"]
        True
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
        sentence_rows = self._sentence_rows(essay_id, sentence_model) or evidence
        sentences = []
        for index in sorted(sentence_rows.keys() - {WHOLE_ESSAY}):
            row = sentence_rows[index]
            verdict = self._verdict(row)
            start, end = int(row["start"]), int(row["end"])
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
            corpus_essay=essay_id,
        )

    def _sentence_rows(self, essay_id: str, model: str | None) -> dict[int, dict[Any, Any]]:
        if model is None:
            return {}
        name = "sentences" if model == self.sentence_models[0] else "other_sentences"
        return _rows_of(self.table(name), essay_id, model)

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
