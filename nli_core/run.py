"""The `Run` class: a trained run's predictions, with methods to score and explain text.

Opening a run and reading its tables must not load the parser or the solver, and a cold `score`
must not wait for analyses that it does not use. So most methods import the module that does their
work.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from nli_core.analysis.scores.metrics import summary
from nli_core.errors import L1LensError
from nli_core.formatting.notation import score as written_score
from nli_core.formatting.notation import with_interval
from nli_core.formatting.notebook import summary_html
from nli_core.formatting.wording import counted, listed
from nli_core.results import Context, Explanation, Reason, Score
from nli_core.runs.parses import parse_essays, parser_of
from nli_core.runs.stored import StoredRun
from nli_core.runs.tags import read_tags, set_tags
from nli_core.runs.weights import require_own_fits
from nli_core.scoring.causes import Causes
from nli_core.scoring.explaining import Question
from nli_core.searchable import Searchable
from nli_core.system.paths import SHIPPED_RUN
from nli_core.system.progress import Progress, reporting
from nli_core.system.threads import once_property

if TYPE_CHECKING:
    from scipy import sparse

    from nli_core.analysis.scores.comparison import Comparison
    from nli_core.annotate.download import Pipeline
    from nli_core.annotate.parsed import Parsed
    from nli_core.changes import Change
    from nli_core.scoring.held_out import HeldOutExplainer
    from nli_core.scoring.influences import Influences
    from nli_core.scoring.refitting import FoldModels
    from nli_core.scoring.scorer import Scorer


def load_run(path: str | os.PathLike[str] | None = None) -> Run:
    """Open a run folder.

    Parameters
    ----------
    path : str or path, optional
        A folder that `train` or `import_predictions` wrote. By default, the run on KUPA-KEYS
        that comes with L1 Lens.

    Returns
    -------
    Run

    Raises
    ------
    L1LensError
        If the folder is no run, is damaged, holds no model, or needs a newer L1 Lens.

    Examples
    --------
    >>> run = load_run()
    >>> run.labels[:3]
    ['English', 'German', 'Greek']
    >>> run.default_model
    'ensemble'
    """
    return Run.open(SHIPPED_RUN if path is None else path).with_models()


class Run(StoredRun, Searchable):
    """A run: models that were trained on a corpus, and their held-out predictions.

    Get one from `load_run` or `train`. Threads may share it. Wherever a method takes `progress`,
    that is True for bars on standard error, False for none, or a function of
    `(stage, done, total)`.

    Attributes
    ----------
    labels : list of str
        The L1s that the models choose among.
    models : list of str
        The whole-essay models. The first is `default_model`.
    sentence_models : list of str
        The models that read one sentence at a time.
    scoring_models : list of str
        The whole-essay models whose weights are stored, so that they can score new text.
    recipes : dict of str to Recipe
        What each trained model is made of. An imported model has none.
    language : str
        The code of the language that the essays are written in.
    info : dict
        The contents of `run.json`.
    name : str
        The name of the run's folder.
    path : Path
        The run's folder.
    """

    def score(
        self,
        text: str,
        model: str | None = None,
        *,
        as_essay: str | Literal[False] | None = None,
        l1: str | None = None,
        patterns: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        keep_all: bool = False,
        progress: Progress | bool = False,
    ) -> Score:
        """Score a text and its sentences, and find its patterns. The text is stored nowhere.

        The stored weights were trained on the run's own essays, and would answer for them from
        memory. So such an essay gets the answer of the model that held it out. An exact copy is
        always recognised, and an edited one if the run has its essays. The first edited essay of
        a fold takes some seconds, because that fold is fitted again.

        Parameters
        ----------
        text : str
            One essay, of up to 50,000 characters.
        model : str, optional
            One of `scoring_models`, by default the first. For an edited corpus essay, naming it
            saves fitting the others, which `verdicts` then lacks.
        as_essay : str or False, optional
            The id of a corpus essay, to score the text by the model that held that essay out.
            False takes the text for a new one without looking.
        l1 : str, optional
            The writer's L1, named in any language. It chooses the background that is given for
            each pattern, and has no bearing on the probabilities.
        patterns : path or list of paths, optional
            Files with patterns of your own.
        keep_all : bool, default False
            Also score page numbers, comments, references and the like.
        progress : bool or callable, default False
            Reports the fitting of a fold.

        Returns
        -------
        Score
            Its `corpus_essay` is the id that was given or recognised, or else None.

        Raises
        ------
        L1LensError
            If the text is empty, too long or markup; if the run has no such model or essay, or
            no weights; or if `as_essay` needs essays that the run lacks.

        Examples
        --------
        >>> score = load_run().score("It depends of the person , and I am agree with that.")
        >>> round(sum(score.probabilities.values()), 6)
        1.0
        >>> score.predicted == score.ranked[0]
        True
        >>> score.corpus_essay is None
        True
        """
        from nli_core.patterns import library

        files = [patterns] if isinstance(patterns, str | os.PathLike) else patterns
        with reporting(progress) as report:
            return self.scorer.score(
                text, model, l1, library(*files), keep_all, as_essay=as_essay, progress=report
            )

    def explain(
        self,
        text: str | Score,
        label: str | None = None,
        against: str | None = None,
        *,
        model: str | None = None,
        sentence: int | None = None,
        progress: Progress | bool = False,
    ) -> Explanation:
        """Split a text's log-odds of one L1 against another among its features.

        A corpus essay is explained by the model that held it out, as in `score`. If the run lacks
        its essays, that is the explanation which it stores; see `explain_held_out`.

        Parameters
        ----------
        text : str or Score
            The text, or its `Score`, which saves parsing it again.
        label, against : str, optional
            The two L1s. By default they are the answer and the runner-up.
        model : str, optional
            One of `scoring_models`, by default the first.
        sentence : int, optional
            The index of a sentence, to explain the sentence model's score for it instead.
        progress : bool or callable, default False
            Reports the fitting of a fold.

        Returns
        -------
        Explanation

        Raises
        ------
        L1LensError
            If the text cannot be scored, or the run has no such L1, model or sentence.

        Examples
        --------
        >>> why = load_run().explain("It depends of the person.", "Spanish", "Polish")
        >>> parts = why.bias + why.remainder + sum(feature.value for feature in why.features)
        >>> abs(parts - why.score) < 1e-4
        True
        """
        question = Question.of(self, model, label, against, sentence)
        with reporting(progress) as report:
            return self.explainer.explain_text(text, question, report)

    def explain_held_out(
        self,
        essay_id: str,
        label: str | None = None,
        against: str | None = None,
        *,
        model: str | None = None,
        sentence: int | None = None,
        refit: bool = False,
        progress: Progress | bool = False,
    ) -> Explanation:
        """Explain a corpus essay, or one of its sentences, by the model that held it out.

        The run stores ten features for one pair of L1s: the answer against the true L1 or, where
        the answer is right, against the runner-up. Any other pair fits the essay's fold again,
        which needs every essay's text. The fit is kept in memory.

        Parameters
        ----------
        essay_id : str
            The id of a held-out essay.
        label, against : str, optional
            The two L1s. By default they are the stored pair.
        model : str, optional
            A model that L1 Lens trained, by default the first of `scoring_models`.
        sentence : int, optional
            The index of a sentence, to explain the sentence model's score for it instead.
        refit : bool, default False
            Fit the fold again even for the stored pair, so that every feature is highlighted.
        progress : bool or callable, default False
            Reports the fitting of a fold.

        Returns
        -------
        Explanation

        Raises
        ------
        L1LensError
            If the essay was not held out, the model was imported, or a refit lacks the essays.

        Examples
        --------
        >>> run = load_run()
        >>> wrong = run.predictions("ensemble").query("gold != predicted").iloc[0]
        >>> why = run.explain_held_out(wrong["id"])
        >>> (why.label, why.against) == (wrong["predicted"], wrong["gold"])
        True
        """
        question = Question.of(self, model, label, against, sentence)
        with reporting(progress) as report:
            return self.explainer.explain(essay_id, question, refit, report)

    def reasons(
        self,
        score: Score,
        label: str | None = None,
        against: str | None = None,
        *,
        sentence: int | None = None,
    ) -> list[Reason]:
        """Find what a text has that goes with an L1, by a test over the run's writers.

        Reasons are claims about the language. For what moved the model, see `explain`.

        Parameters
        ----------
        score : Score
            From `score` or `held_out`.
        label : str, optional
            By default the L1 that was stated for the writer, or else the likeliest.
        against : str, optional
            Another L1 to set it against. By default, all the others.
        sentence : int, optional
            The index of a sentence, to keep only what lies in it.

        Returns
        -------
        list of Reason
            Up to five. It is often empty.

        Raises
        ------
        L1LensError
            If `against` is not another of the run's L1s.
        """
        from nli_core.scoring.reasons import reasons_for

        return reasons_for(self, score, label or score.l1, against, sentence=sentence)

    def causes(
        self,
        gold: str,
        predicted: str,
        model: str | None = None,
        *,
        progress: Progress | bool = False,
    ) -> pd.DataFrame:
        """Find what makes a model take essays of one L1 for another.

        The essays of that cell of the confusion matrix are compared with the essays of `gold`
        that the model got right. The gap is how much further the model leans to `predicted` in
        the first group. It is split exactly among words, and a few things that no word owns, such
        as "Grammar". This is a claim about the model; `contrast` makes claims about the language.

        Parameters
        ----------
        gold, predicted : str
            The true L1, and the wrong answer.
        model : str, optional
            By default `default_model`, whose causes a run stores. Any other model is fitted
            again, which needs every essay's text.
        progress : bool or callable, default=False
            True for bars on standard error, or a function of `(stage, done, total)`.

        Returns
        -------
        pandas.DataFrame
            A row per cause, the largest share first. An empty cell has no rows.

            - `cause`: a word as typed, "less use of" a word, or a name such as "Grammar". Words
              that fewer than five writers use are a part of "Other words".
            - `essays`, `right_essays`: how many essays of each group have it. For a sentence
              model they count sentences.
            - `in_cell`, `in_right`: its mean contribution in each group to the log-odds of
              `predicted` against `gold`.
            - `share`: its part of the gap. The shares add up to 1, and some are negative.
            - `kind`: "word", "lacked word" or "other".

        Raises
        ------
        L1LensError
            If the L1s are unknown or the same, the model was imported or gets no essay of `gold`
            right, or the essays are needed and the run lacks them.

        Examples
        --------
        >>> import nli_core
        >>> causes = nli_core.load_run().causes("Portuguese", "Spanish")
        >>> causes[causes["kind"] == "word"]["cause"].head(2).tolist()
        ['you', 'little']
        """
        with reporting(progress) as report:
            return self.cell_causes.of_cell(gold, predicted, model or self.default_model, report)

    def influences(
        self,
        id: str,
        label: str | None = None,
        against: str | None = None,
        n: int = 5,
        *,
        model: str | None = None,
        progress: Progress | bool = False,
    ) -> pd.DataFrame:
        """List the training essays that pushed a held-out essay most towards its answer.

        An SVM's score is a sum with one term per training essay, so this is exact. The essay's
        fold is fitted again on first use, which needs every essay's text.

        Parameters
        ----------
        id : str
            A held-out essay.
        label, against : str, optional
            The L1s whose log-odds are meant. By default they are the answer against the true L1
            or, if the answer is right, against the runner-up.
        n : int, default=5
            How many essays to list.
        model : str, optional
            A whole-essay model. By default `default_model`.
        progress : bool or callable, default=False
            True for bars on standard error, or a function of `(stage, done, total)`.

        Returns
        -------
        pandas.DataFrame
            A row per training essay, the strongest first: its `id` and its L1, `gold`; `push`,
            its term in the log-odds; `shared`, a list of phrases that both essays have; and
            `alike`, False where it pushes by being unlike this essay, as one of the L1 `against`
            does.

        Raises
        ------
        L1LensError
            If the essay was not held out, an L1 is unknown, the model was imported or classifies
            sentences, or the run lacks its essays.
        """
        question = Question(model or self.default_model, label, against)
        with reporting(progress) as report:
            return self._influences.of(id, question, n, report)

    @once_property
    def cell_causes(self) -> Causes:
        """What finds and remembers the causes of cells."""
        return Causes(self, lambda: self.fold_models)

    @once_property
    def _influences(self) -> Influences:
        from nli_core.scoring.influences import Influences

        return Influences(self, self.fold_models)

    def concordance(
        self,
        feature_id: int,
        ids: Sequence[str],
        limit: int = 20,
        *,
        progress: Progress | bool = False,
    ) -> list[Context]:
        """Find a feature in some essays, with the words around it.

        Parameters
        ----------
        feature_id : int
            As in an `Explanation`, in `rankings` or in `counts`. For words, use `search`.
        ids : list of str
            The essays to look in, in this order.
        limit : int, default 20
            The most lines to return. An essay gives at most two.
        progress : bool or callable, default False
            Reports the essays that have been read.

        Returns
        -------
        list of Context
            Empty where the run lacks the essays' text.

        Raises
        ------
        L1LensError
            If the run has no such feature or essay, or no weights.
        """
        with reporting(progress) as report:
            return self.explainer.concordance(feature_id, ids, limit, report)

    def changes(self, essay_id: str | None = None) -> list[Change]:
        """List the named changes that can be made to a text in this run.

        Parameters
        ----------
        essay_id : str, optional
            A corpus essay. If the corpus has corrections for it, "corrected" is listed too.

        Returns
        -------
        list of Change
            Each has a `name`, a `title` and a `description`.

        Examples
        --------
        >>> [change.name for change in load_run().changes()][:3]
        ['lower-case', 'upper-case', 'one-paragraph']
        """
        from nli_core.scoring.changing import available_changes

        return available_changes(self, essay_id)

    def change_text(
        self, text: str, change: str | Callable[[str], str], as_essay: str | None = None
    ) -> str:
        """Apply a change to one text.

        Parameters
        ----------
        text : str
            The text to change.
        change : str or callable
            The name of one of `changes`, or a function from text to text.
        as_essay : str, optional
            The id of the corpus essay that the text is. It is then changed as in `try_change`.

        Returns
        -------
        str
            The changed text, which is the same text if the change finds nothing to do.

        Raises
        ------
        L1LensError
            If the change is unknown or does not apply, or if it fails as under `try_change`.

        Examples
        --------
        >>> load_run().change_text("My favourite colour , by far.", "american-spelling")
        'My favorite color , by far.'
        """
        from nli_core.scoring.changing import change_text

        return change_text(self.scorer, text, change, as_essay)

    def try_change(
        self,
        change: str | Callable[[str], str],
        model: str | None = None,
        limit: int | None = 500,
        *,
        progress: Progress | bool = False,
    ) -> pd.DataFrame:
        """Change a sample of held-out essays, and see which answers flip.

        Each essay is scored again by the model that held it out, which was trained on unchanged
        essays. Many answers are near ties, so set the result beside that of "shuffle-sentences".

        Parameters
        ----------
        change : str or callable
            The name of one of `changes`, or a function from text to text.
        model : str, optional
            A whole-essay model that L1 Lens trained. By default, `default_model`.
        limit : int or None, default 500
            The most essays to try, or None for all. The sample is of whole writers, keeps the
            L1s' proportions, and is the same each time.
        progress : bool or callable, default False
            Reports fitting, parsing and scoring.

        Returns
        -------
        DataFrame
            A row for each sampled essay, changed or not. Flipped answers come first, and among
            them those that moved most.

            - `id`, `writer`, `gold`: the essay, its writer and its true L1.
            - `before`, `after`: the L1 that the model answers.
            - `changed`: whether the change altered the text.
            - `moved`: how much probability went from some L1s to others, from 0 to 1.
            - `target`: for "name-a-country", the L1 whose country was named.

        Raises
        ------
        L1LensError
            If the run lacks its essays or has no weights; or if the change is unknown, raises
            an exception, or returns no text or too long a one.

        Examples
        --------
        This needs the corpus, which `l1lens fetch kupa-keys` gets.

        >>> rows = load_run().try_change(str.lower, limit=50)  # doctest: +SKIP
        >>> flipped = rows[rows["before"] != rows["after"]]  # doctest: +SKIP
        """
        from nli_core.scoring.changing import try_change

        with reporting(progress) as report:
            return try_change(self.scorer, change, model, limit, report)

    def slices(
        self, model: str | None = None, *, progress: Progress | bool = False
    ) -> pd.DataFrame:
        """Find the kinds of essay on which a model goes wrong.

        Slices are made from traits of the text, such as capitals, misspellings or a topic, and from
        length, prompt, level, kept columns and your tags. Each is tested for lower accuracy and for
        a pull towards one L1, within the true L1 and with writers as the units. An older or
        imported run first has the traits of its essays measured.

        Parameters
        ----------
        model : str, optional
            By default `default_model`. For a sentence model, the rates are of sentences.
        progress : bool or callable, default False
            True for bars on standard error, or a function of `(stage, done, total)`.

        Returns
        -------
        DataFrame
            A row per tested slice, the strongest first. A graded trait is listed at its best cut.

            - `slice`: its name, such as "Written in capitals". `phrase` is the same within a
              sentence, and `source` is "text", "metadata" or "tag".
            - `essays`, `writers`, `n`: its size. `n` counts predictions.
            - `accuracy`, `other_accuracy`: inside it and outside. `low` and `high` are the first's
              95% interval, and `expected_accuracy` is the second at the slice's own mix of L1s.
            - `pulled_to`: the L1 that gains most, or missing if none gains.
            - `share`, `other_share`: how often essays of other L1s get that answer, inside and
              outside. The first rests on `share_n` predictions, from `share_low` to `share_high`.
            - `effect`: the stronger test, "pull" or "lower accuracy", and `p` its p-value.
            - `q`: `p` corrected for all the slices. `significant` is `q <= 0.05`.
            - `explained_by`: a stronger slice that accounts for this one, if there is any.
            - `change`: the name that `try_change` takes to test it, if there is one.

        Raises
        ------
        L1LensError
            If the run has no such model.

        Examples
        --------
        >>> run = load_run()
        >>> first = run.slices().iloc[0]
        >>> len(run.in_slice(first["slice"])) == int(first["essays"])
        True
        """
        from nli_core.scoring.slicing import slice_table

        with reporting(progress) as report:
            return slice_table(self, model or self.default_model, self._tags_by_essay(), report)

    def in_slice(self, name: str, model: str | None = None) -> pd.DataFrame:
        """Get the predictions in one slice.

        Parameters
        ----------
        name : str
            A value of `slice` in `slices`.
        model : str, optional
            By default `default_model`.

        Returns
        -------
        DataFrame
            Those rows of `predictions`.

        Raises
        ------
        L1LensError
            If the run has no such slice or model.
        """
        from nli_core.scoring.slicing import slice_predictions

        return slice_predictions(self, model or self.default_model, name, self._tags_by_essay())

    def _tags_by_essay(self) -> dict[str, list[str]]:
        tagged = self.tags().dropna(subset="tag")
        by_essay = tagged[tagged["tag"] != ""].groupby("id")["tag"]
        return {str(essay): list(tags) for essay, tags in by_essay}

    def doubtful_labels(self, model: str | None = None) -> pd.DataFrame:
        """List the writers whose essays, taken together, speak most against their label.

        This is a list for checking the data, and no evidence about a person: a model is wrong
        about many writers whose label is right.

        Parameters
        ----------
        model : str, optional
            By default `default_model`.

        Returns
        -------
        DataFrame
            A row per writer for whom another L1 beats the label, the strongest first.

            - `writer`, `gold`, `essays`: the writer, their label and their held-out essays.
            - `suggested`: the L1 that those essays favour.
            - `strength`: its log-odds against `gold`, summed over the essays. For a model without
              probabilities it is the lead in votes, and `attrs["unit"]` says so.

            `attrs["swap_trial"]` says how well the list works in this run. When `swapped` of its
            `writers` get a wrong label at random, `precision` is the share of the first `top` who
            are such writers, `chance` that of a random list, and `recall` the share of them found.

        Raises
        ------
        L1LensError
            If the run has no such model.

        Examples
        --------
        >>> doubtful = load_run().doubtful_labels()
        >>> list(doubtful.columns)
        ['writer', 'gold', 'suggested', 'essays', 'strength']
        >>> trial = doubtful.attrs["swap_trial"]
        >>> trial["precision"] > trial["chance"]
        True
        """
        from nli_core.analysis.mistakes.doubtful import doubtful_labels

        return doubtful_labels(self.predictions(model or self.default_model), self.labels)

    def tag(self, id: str, tags: Sequence[str], note: str | None = None) -> None:
        """Set an essay's tags, and optionally its note.

        They are saved at once in `tags.csv` in the run's folder, which outlasts training again
        and deleting the run. The shipped run's are kept in your own data folder.

        Parameters
        ----------
        id : str
            The essay's id, as in `essays`.
        tags : list of str
            All the tags that the essay is to have. An empty list removes them. Tags that differ
            only in letter case are one tag.
        note : str, optional
            By default the note stays as it is. An empty string removes it.

        Raises
        ------
        L1LensError
            If the run has no such essay, or the file cannot be read or written.
        """
        set_tags(self, id, tags, note)

    def tags(self) -> pd.DataFrame:
        """Return the tags and notes that you gave to this run's essays.

        Returns
        -------
        DataFrame
            A row for each essay and tag, with the columns `id`, `tag` and `note`. An essay that
            has only a note has one row, whose `tag` is missing.

        Raises
        ------
        L1LensError
            If the file was edited so that it cannot be read.

        Warns
        -----
        L1LensWarning
            If some rows of the file match no essay of the run. They stay in the file.
        """
        return read_tags(self)

    def splits(self) -> Iterator[tuple[list[str], list[str]]]:
        """Yield the run's own splits, so that another model can be tested in the same way.

        Yields
        ------
        train, test : list of str
            The ids of a fold's training essays and of its held-out ones. They share no writer.

        Raises
        ------
        L1LensError
            If the run's models were trained elsewhere.

        Examples
        --------
        >>> [set(train).isdisjoint(test) for train, test in load_run().splits()]
        [True, True, True, True, True]
        """
        from nli_core.scoring.experiments import splits

        return iter(splits(self))

    def evaluate(
        self, estimator: Any, change: str | Callable[[str], str] | None = None
    ) -> pd.DataFrame:
        """Test a scikit-learn pipeline of your own on the run's splits.

        Parameters
        ----------
        estimator : scikit-learn classifier
            It is given lists of essays, so it starts with a vectoriser. A clone is fitted for
            each split.
        change : str or callable, optional
            As in `try_change`. The pipeline is fitted on the essays as they are, and tested on
            changed ones.

        Returns
        -------
        DataFrame
            A row for each held-out essay, which `import_predictions` can add to the run. It has
            `id`, `gold` and `predicted`, and then `p_<L1>` if the classifier gives probabilities.
            If it has only a decision function, as `LinearSVC` does, its margins are in
            `logit_<L1>`. Imported, they order the answers by confidence, but are not calibrated.

        Raises
        ------
        L1LensError
            If the run lacks its essays or its own splits, if the estimator cannot take text, or
            if the change fails as under `try_change`.
        """
        from nli_core.scoring.experiments import evaluate

        return evaluate(self, estimator, change)

    def tokens(self, *, progress: Progress | bool = False) -> pd.DataFrame:
        """Return every essay's tokens, as the parser saw them.

        Parameters
        ----------
        progress : bool or callable, default False
            Reports the parsing, unless the parses are cached.

        Returns
        -------
        DataFrame
            A row for each token.

            - `id`, `sentence`: the essay, and the index of the sentence in it.
            - `word`, `start`, `end`: the token, which is the characters `start:end` of the essay.
            - `lemma`, `pos`, `tag`: its lemma, and its coarse and fine part of speech.
            - `dep`, `head`: its relation to its head, and the head's row, or -1 for a root.

        Raises
        ------
        L1LensError
            If the run lacks its essays.
        """
        from nli_core.scoring.experiments import tokens

        with reporting(progress) as report:
            return tokens(self, report)

    def counts(
        self, families: Sequence[str] | None = None, *, progress: Progress | bool = False
    ) -> tuple[sparse.csr_array, pd.DataFrame]:
        """Count the n-grams in every essay, leaving out those that training finds too rare.

        Parameters
        ----------
        families : list of str, optional
            Feature families, such as "word" or "pos". By default, those of the run's models.
        progress : bool or callable, default False
            Reports the parsing and the counting.

        Returns
        -------
        counts : scipy.sparse.csr_array
            A row for each row of `essays`, and a column for each feature.
        features : DataFrame
            A row for each column, with its `family` and `feature`. For the run's own families,
            `feature_id` suits `concordance`. `nli_core.features.catalogue.describe` puts a
            family and a feature into plain words.

        Raises
        ------
        L1LensError
            If the run lacks its essays, or there is no such family.
        """
        from nli_core.scoring.experiments import counts

        with reporting(progress) as report:
            return counts(self, families, report)

    def compare(self, a: str, b: str) -> Comparison:
        """Test one model against another on the same essays, with writers as the units.

        Parameters
        ----------
        a, b : str
            Two whole-essay models, or two sentence models.

        Returns
        -------
        Comparison
            `fixed` and `broken` count the answers that `b` puts right and wrong. `macro_f1` and
            `accuracy` each have the scores `a` and `b`, their `difference`, its 95% interval from
            `low` to `high`, and `p`.

        Raises
        ------
        L1LensError
            If the run has no such model, or the two predict nothing in common.

        Examples
        --------
        >>> gain = load_run().compare("baseline-words", "ensemble").macro_f1
        >>> 0 < gain.low < gain.difference < gain.high
        True
        """
        from nli_core.analysis.scores.comparison import compare

        found = compare(self.predictions(a), self.predictions(b))
        if found is None:
            raise L1LensError(
                f"“{a}” and “{b}” predict nothing in common. "
                "Name two whole-essay models, or two sentence models."
            )
        return found

    def confusion(self, model: str | None = None) -> pd.DataFrame:
        """Count how often each L1 is taken for each.

        Parameters
        ----------
        model : str, optional
            By default, `default_model`.

        Returns
        -------
        DataFrame
            Counts of held-out answers, with a row per true L1 and a column per answer.

        Raises
        ------
        L1LensError
            If the run has no such model.

        Examples
        --------
        >>> load_run().confusion().shape
        (8, 8)
        """
        from nli_core.analysis.mistakes.confusion import cells

        table = cells(self.predictions(model or self.default_model), self.labels)
        matrix = table.pivot(index="gold", columns="predicted", values="n")
        return matrix.reindex(index=self.labels, columns=table["predicted"].unique())

    def parses(self, jobs: int, progress: Progress) -> tuple[dict[str, Parsed], Pipeline]:
        """The parses by id of the essays whose text is at hand, and their parser. For `search`."""
        texts, ids = self.texts(), self.essays["id"]
        # Some essays are enough for a search. With none at all, parsing says how to supply them.
        padded = {essay: texts.get(essay, "") for essay in ids} if texts else texts
        parsed = parse_essays(self, padded, as_trained=False, jobs=jobs, progress=progress)
        at_hand = {essay: one for essay, one in zip(ids, parsed, strict=True) if essay in texts}
        return at_hand, parser_of(self)

    @once_property
    def scorer(self) -> Scorer:
        """What scores text, and holds the parser and the weights."""
        from nli_core.scoring.scorer import Scorer

        return Scorer(self)

    @once_property
    def explainer(self) -> HeldOutExplainer:
        """What explains scores, and finds features in context."""
        from nli_core.scoring.held_out import HeldOutExplainer

        return HeldOutExplainer(self, self.scorer)

    @property
    def fold_models(self) -> FoldModels:
        """The models that held each essay out. They are fitted again on first use."""
        require_own_fits(self)
        return self.scorer.fold_models

    def _repr_html_(self) -> str:
        rows: list[list[object]] = [["Model", "What it is", "Accuracy", "Macro-F1 (95% interval)"]]
        for model in [*self.models, *self.sentence_models]:
            found = summary(self.predictions(model))
            f1 = with_interval(found, "macro_f1", written_score)
            rows.append([model, self.describe(model), written_score(found["accuracy"]), f1])
        about = (
            f"{counted(len(self.essays), 'essay')} of {listed(self.labels, 12)}. "
            f"Scores are held out, and chance is {written_score(1 / len(self.labels))}."
        )
        return summary_html(f"Run {self.name}", [about], rows)
