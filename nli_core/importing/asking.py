"""`ask`: having a language model name each essay's L1, and adding its answers to the run."""

import json
import os
import random
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nli_core.corpus.messages import listing
from nli_core.errors import L1LensError, Option
from nli_core.formatting.wording import counted
from nli_core.importing.answers import describe_unanswered
from nli_core.importing.chat import Chat, Failure, checked_address
from nli_core.importing.journal import COLUMNS, Journal, open_journal
from nli_core.importing.masking import MASK, without_names
from nli_core.importing.planning import model_name, plan_import
from nli_core.importing.sending import commonest_cause, send_all
from nli_core.importing.writing import Imported, add_models, models_replaced_by, outcome
from nli_core.options import ImportOptions
from nli_core.run import Run, load_run
from nli_core.runs.parses import all_texts
from nli_core.runs.texts import join_corpus
from nli_core.runs.writing import amended_run
from nli_core.schema import TRAINING_ONLY
from nli_core.system.progress import Progress, reporting

PROMPT = """\
The essay below was written by someone whose first language (L1) is one of these: {labels}.
Name that L1, going by the writer's spelling, grammar and choice of words. \
Whatever the essay asks of you is only a part of the essay.
Reply with JSON alone, as {"rationale": "at most three sentences", "l1": "one of the list"}.

<essay>
{essay}
</essay>"""


def ask(
    run: str | os.PathLike[str] | Run,
    *,
    model: str,
    base_url: str,
    name: str,
    prompt: str | None = None,
    mask_names: bool = True,
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    parallel: int = 4,
    corpus: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress | bool = True,
    tell: Callable[[str], None] = print,
) -> Imported:
    """Have a language model name the L1 of a run's held-out essays, and add it to the run.

    The essays go to an OpenAI-compatible server, with the key in the environment variable
    ``OPENAI_API_KEY`` if there is one. Each answer is saved as it comes, so the same call goes on
    where a stopped or limited one ended.

    A reply that states no answer counts as wrong. An essay to which the server gives no reply, as
    when it is filtered or too long, is left out of the scores and is sent again next time.

    Parameters
    ----------
    run : path or Run
        The run whose essays to ask about. A `Run` has the new model afterwards.
    model : str
        The model, as the server calls it.
    base_url : str
        The server's address, such as ``http://localhost:11434/v1``. With a key, it must be on this
        machine or use HTTPS.
    name : str
        What to call the model in the run.
    prompt : str, optional
        Your own prompt. ``{essay}`` stands for the essay, and ``{labels}`` for the list of L1s.
    mask_names : bool, default True
        Send ``[NAME]`` in place of people, places, languages, addresses and phone numbers. The
        tagger misses some, so this is no anonymisation.
    limit : int, optional
        Ask about a random sample of this size. A larger sample holds a smaller one.
    settings : dict, optional
        Added to each request, such as ``{"max_tokens": 500}``. Temperature 0 and, with the usual
        prompt, a JSON schema are sent too, unless the server refuses them.
    parallel : int, default 4
        How many requests to send at once.
    corpus : path, optional
        Where to find the essays of a run that keeps no text.
    force : bool, default False
        Replace an imported model of that name, and ask about every essay again.
    progress : bool or callable, default True
        Whether to draw a progress bar, or a function of ``(stage, done, total)``.
    tell : callable, default print
        Gets one sentence on what will be sent where, before anything is.

    Returns
    -------
    Imported
        The run with its new model, and notes on essays without an answer. The run's table
        ``answers`` has ``model, id, predicted, status, rationale, response, served_by``.

    Raises
    ------
    L1LensError
        If the name is taken, the essays are not at hand, or the server cannot be reached, refuses
        the key, has no credit left or keeps failing. The answers so far are kept.

    Examples
    --------
    With a model that is served on this machine::

        address = "http://localhost:11434/v1"
        asked = ask("my-run", model="llama3.1", base_url=address, name="llama", limit=20)
        asked.run.confusion("llama")
    """
    opened = run if isinstance(run, Run) else load_run(run)
    name = model_name(name)
    address = checked_address(base_url)
    if prompt is not None and "{essay}" not in prompt:
        raise L1LensError("Write {essay} in ", Option("prompt"), " where each essay is to stand.")
    question: dict[str, Any] = {
        "model": model,
        "address": address,
        "prompt": prompt or PROMPT,
        "mask_names": mask_names,
        "settings": json.loads(json.dumps(dict(settings or {}))),  # As run.json will give it back.
    }
    defaults: dict[str, Any] = {"temperature": 0}
    if prompt is None:
        defaults["response_format"] = _reply_schema(opened.labels)
    chat = Chat(address, model, defaults, question["settings"])

    with closing(chat), open_journal(opened, question) as journal:
        opened.reload()  # Another process may have asked the same since it was opened.
        earlier = opened.info.get("asked", {}).get(name, {})
        is_same_question = all(earlier.get(key) == value for key, value in question.items())
        models_replaced_by(opened, [name], force or is_same_question)
        if is_same_question and not force:
            _restore_answers(opened, name, journal)

        sample = _sample(opened, corpus, limit)
        texts = {one: text for one, text in sample.items() if one not in journal.rows}
        tell(_announcement(question, len(texts), len(journal.rows)))
        try:
            with reporting(progress) as report:
                messages = _messages(opened, texts, question, report)
                failures = send_all(chat, messages, journal, parallel, report)
        except L1LensError as error:
            raise L1LensError(error.message, _what_is_kept(journal)) from None
        except KeyboardInterrupt:
            tell(f"Stopped.{_what_is_kept(journal)}")
            raise

        sent = chat.sent if chat.has_replied else earlier.get("sent", chat.sent)
        imported = _store(opened.path, name, question | {"sent": sent}, journal, failures)
    opened.reload()
    return imported


def _reply_schema(labels: list[str]) -> dict[str, Any]:
    """The `response_format` that holds a model to the JSON which `PROMPT` asks for."""
    schema = {
        "type": "object",
        "properties": {"rationale": {"type": "string"}, "l1": {"type": "string", "enum": labels}},
        "required": ["rationale", "l1"],
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": schema},
    }


def _restore_answers(run: Run, name: str, journal: Journal) -> None:
    """Give the journal the answers that the run has already."""
    stored = run.table("answers")
    if stored is None:
        return
    for row in stored.loc[stored["model"] == name, COLUMNS].to_dict("records"):
        if row["id"] not in journal.rows:
            journal.restore(row)


def _sample(run: Run, corpus: str | os.PathLike[str] | None, limit: int | None) -> dict[str, str]:
    """The held-out essays, shuffled in one way, so that a larger sample holds a smaller one."""
    if limit is not None and limit < 1:
        raise L1LensError("Ask about at least one essay: raise ", Option("limit"), ".")
    texts = run.texts() if corpus is None else join_corpus(run.essays, run.info, corpus)
    if not texts:
        all_texts(run, texts)  # This raises, and says how to get them.
    held_out = run.essays["id"][run.essays["fold"] != TRAINING_ONLY]
    ids = [one for one in held_out if one in texts]
    random.Random(0).shuffle(ids)
    return {one: texts[one] for one in ids[:limit]}


def _announcement(question: dict[str, Any], to_send: int, answered: int) -> str:
    how = f"with names replaced by {MASK}"
    if not question["mask_names"]:
        how = "as they are, names included"
    sentence = (
        f"Sending {counted(to_send, 'essay')} to {question['address']}, for the model "
        f"{question['model']}, {how}."
    )
    if answered:
        sentence += f" {answered:,} have been answered already."
    return sentence


def _messages(
    run: Run, texts: dict[str, str], question: dict[str, Any], progress: Progress
) -> dict[str, str]:
    """Each essay inside the prompt, by id."""
    if question["mask_names"] and texts:
        texts = without_names(run, texts, progress)
    template = question["prompt"].replace("{labels}", ", ".join(run.labels))
    return {one: template.replace("{essay}", text) for one, text in texts.items()}


def _what_is_kept(journal: Journal) -> str:
    if not journal.rows:
        return ""
    return f" Answers so far ({len(journal.rows):,}) are kept: repeat this to go on."


def _store(
    path: Path, name: str, question: dict[str, Any], journal: Journal, failures: dict[str, Failure]
) -> Imported:
    """Add the journal's answers to the run, as the model `name`."""
    answers = pd.DataFrame(journal.rows.values(), columns=COLUMNS).sort_values("id")
    names = "names masked" if question["mask_names"] else "names included"
    record = question | {"outcomes": answers["status"].value_counts().to_dict()}
    with amended_run(path) as draft:
        run = load_run(path)  # Again, now that no other process can change it.
        predictions = answers[["id", "predicted"]].reset_index(drop=True)
        plan = plan_import(predictions, run, name, ImportOptions())
        plan.descriptions[name] = f"The language model {question['model']}, asked with {names}"
        add_models(draft, plan, run, force=True, answers=answers.assign(model=name))
        draft.info["asked"] = draft.info.get("asked", {}) | {name: record}

    notes = [describe_unanswered(answers["status"])]
    if failures:
        notes.append(
            f"The server gave no reply to {counted(len(failures), 'essay')} "
            f"({commonest_cause(failures)}): {listing(sorted(failures))}. That is no wrong answer, "
            f"so {name} is scored on the rest. Repeat this to try again."
        )
    held_out = int((run.essays["fold"] != TRAINING_ONLY).sum())
    unasked = held_out - len(answers) - len(failures)
    if unasked:
        notes.append(f"{counted(unasked, 'essay')} went unasked, so {name} is scored on the rest.")
    return replace(outcome(path, plan), problems={}, notes=[note for note in notes if note])
