"""Reading an answer that is given in words, as a language model gives it.

What a model weighs up is not what it answers. So the reasoning is set aside first, and then only a
place that states the answer is read: a JSON key, a heading such as “Answer:”, or a verdict.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from nli_core.importing.spellings import Spellings
from nli_core.languages import family_of, normalise_label
from nli_core.wording import counted

ANSWERED, NOT_LISTED, CUT_OFF, NO_ANSWER = "answered", "not listed", "cut off", "no answer"
REJECTED = "rejected"
FAILURES = {
    NOT_LISTED: "named an L1 outside the list",
    CUT_OFF: "ended before the answer",
    NO_ANSWER: "refused, or gave no one answer",
    REJECTED: "were rejected by the server, and will be asked again if you repeat this",
}

_LONGEST = 20_000
_TAG = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_THOUGHT_ENDS = re.compile(
    rf"(?i)[<\[◁](?:/|\|end_of_){_TAG}\|?[>\]▷]|\.\.\.done thinking\.|"
    r"<\|channel\|>final<\|message\|>|assistantfinal"
)
_THOUGHT_STARTS = re.compile(
    rf"(?i)[<\[◁](?:\|begin_of_)?{_TAG}\|?[>\]▷]|^thinking\.\.\.\n|<\|channel\|>analysis"
)
_NAME = (
    r"(?:(?:final|my|the|predicted|most.likely|likely|best|writer['’]s|author['’]s)[ _]?){0,3}"
    r"(?:l1|(?:native|first)[ _-]?lang(?:uage)?|mother[ _-]?tongue|answer|prediction|predicted"
    r"|guess|verdict|conclusion|classification|label|class|language)(?:_guess|_prediction|_label)?"
)
_REASON = re.compile(r"(?i)rationale|reason(?:s|ing)?|explanation|justification|analysis|thoughts?")
_HEADING, _IS = r"(?:^|[.!] )[#*\- ]{0,6}", r"[* ]{0,4}(?::|\n| is\b)[*\s:]{0,8}"
_COLON = r"[* ]{0,4}[:=\n][*\s]{0,8}"
# From the most explicit way of stating an answer to the least.
_STATEMENTS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"""["']{_NAME}["']\s*:\s*["']([^"'\n]*)["']""",
        r"<(?:answer|l1)>\s*([^<]{1,200})</|\\boxed\{(?:\\text\{)?([^}]{1,200})\}",
        rf"(?:{_HEADING}|\bfinal )(?:answer|verdict){_IS}([^\n]+)",
        rf"{_HEADING}(?!language|conclusion){_NAME}(?: \(L1\))?{_COLON}([^\n]+)",
        rf"\b(?:answer|verdict){_IS}([^\n]+)",
        rf"{_HEADING}(?:language|conclusion){_COLON}([^\n]+)",
    )
]
_SENTENCE_END = re.compile(r"(?<=[.!?])[*\"”)]*\s+|\s*\n\s*")
_LIST_MARK = re.compile(r"(?m)^\s{0,4}(?:\d|[A-K])[.)] +")
_BREAKS_OFF = re.compile(r"(?:\b(?:and|or|but|the|an?|of|is|are|to|that|which|in|with)|,)$")
_EXPLANATION = re.compile(
    r"(?i)[;(]|\s[-–]+\s|—|\b(?:because|since|given|due to|based on|(?:al)?though)\b|"
    r", (?:with|possibly)\b"
)
# From the firmest way of giving a verdict in a sentence to the least.
_VERDICTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:(?:l1|language|tongue|guess|prediction)(?: of the \w+)? "
        r"(?:is|was|would be|appears|seems)|therefore|"
        r"i(?: would|['’]d)? (?:say|guess|choose|conclude|predict|go with|lean))\b",
        r"\b(?:writer|author) is(?= (?:most |likely|probably|a native|(?-i:[*A-Z])))",
        r"\b(?:overall,|in conclusion)",
        r"^(?:most likely|likely|probably|i (?:think|believe)|it['’]s|it is|that would be|"
        r"this looks like)(?: it is| it['’]s)?(?= \w+\W*$)",
    )
]
_LEANING = re.compile(
    r"(?i)\b(?:probably|likely|speaker|points? to|suggests?|indicates?|but it is)\b"
)
_DOUBT = re.compile(
    r"(?i)\b(?:if|whether|could|might|may|let me|let['’]s|at first|initially|wait)\b|\?|"
    r"\b(?:second|next|other|alternative) (?:most likely |best )?(?:guess|language|l1)"
)
_REFUSAL = re.compile(
    r"(?i)\b(?:cannot|can['’]t|won['’]t|unable to|(?:im|not )possible to|not enough \w+ to) "
    r"(?:\w+ly )?(?:tell|determine|identify|infer|guess|decide|help|answer)"
    r"(?![^.]{0,60}(?:certain|for sure))"
)
_DENIED = re.compile(r"(?i)(?:\bnot|n['’]t|\bnon|\bnor|\bneither|\bthan|\bunlike)\W+(an? |of )?$")
_DISMISSED = re.compile(r"(?i) (?:is|seems) (?:not|less|unlikely|also|possible)")
# The language of the essay, as in “the writer's English”, is no answer about its writer.
_OWN_LANGUAGE = re.compile(
    r"(?:['’]s|\b(?:[Hh]is|[Hh]er|[Tt]heir|[Tt]he|[Ii]n|into|learning|learner of)) English\b"
    r"(?! (?:native|speaker))|\bEnglish (?:essay|text|learner|errors?|grammar|writing)\b|"
    r"non-native (?:speaker of )?English"
)


class Answer(NamedTuple):
    """What a reply amounts to. `label` is None unless its `status` is `ANSWERED`."""

    label: str | None
    status: str
    rationale: str = ""


def read_answer(reply: str, known: Spellings) -> Answer:
    """The one label that a reply gives as its answer, or why there is none."""
    if label := known.label(reply):
        return Answer(label, ANSWERED)
    text = _THOUGHT_ENDS.split(reply)[-1].strip()[-_LONGEST:]
    if _THOUGHT_STARTS.search(text) or (reply.strip() and not text):
        return Answer(None, CUT_OFF)
    record = _record(text)
    rationale = next((str(v) for key, v in record.items() if _REASON.fullmatch(key)), text)
    named = _in_record(record, known) if record else _in_words(text, known)
    if len(named) != 1:
        unfinished = text.count("{") > text.count("}") or _BREAKS_OFF.search(text[-20:])
        return Answer(None, CUT_OFF if unfinished else NO_ANSWER, rationale)
    name = named.pop()
    if name not in known.labels and normalise_label(name) == "Mandarin":
        name = known.label("Chinese") or name
    if name not in known.labels:
        return Answer(None, NOT_LISTED, rationale)
    return Answer(name, ANSWERED, rationale)


def unanswered(statuses: Iterable[str]) -> str:
    """How many replies gave no label, and why; empty if all gave one."""
    counts = Counter(status for status in statuses if status != ANSWERED)
    kinds = "; ".join(f"{count:,} {FAILURES[status]}" for status, count in counts.most_common())
    return (
        kinds
        and f"{counted(counts.total(), 'answer')} gave no label and counted as wrong: {kinds}."
    )


def _record(text: str) -> dict[str, Any]:
    """The JSON object in a reply, whatever stands around it."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
        return dict(found)
    return {}


def _in_record(record: dict[str, Any], known: Spellings) -> set[str]:
    values = {key: value for key, value in record.items() if not _REASON.fullmatch(key)}
    stated = {key: value for key, value in values.items() if re.fullmatch(_NAME, key, re.I)}
    if len(stated) > 1:  # Beside a more exact key, `language` is the essay's.
        stated = {key: value for key, value in stated.items() if key.lower() != "language"}
    named: set[str] = set()
    for value in (stated or values).values():
        if isinstance(value, dict):
            named |= _in_record(value, known)
        elif stated:
            named |= _named(str(value), known)
        elif isinstance(value, str) and (label := known.label(value)):
            named.add(label)
    return named


def _in_words(text: str, known: Spellings) -> set[str]:
    for statement in _STATEMENTS:
        found = [next(filter(None, one.groups()), "") for one in statement.finditer(text)]
        if found and (named := _named(_SENTENCE_END.split(found[-1])[0], known)):
            return named
    if re.search(r"""\{\s*["']""", text):  # JSON that breaks off before its answer.
        return set()
    sentences = [one for one in _SENTENCE_END.split(_LIST_MARK.sub("", text)) if one.strip("`")]
    ends = [_EXPLANATION.split(one)[0] for one in sentences[:1] + sentences[-1:]]
    if bare := {name for one in ends if (name := _language(one, known))}:
        return bare
    if cut := _BREAKS_OFF.search(text[-20:]):
        sentences = sentences[:-1]
    firm = [one for one in sentences if not _DOUBT.search(one) and not _REFUSAL.search(one)]
    for form, sentence in product(_VERDICTS, reversed(firm)):
        verdict = form.search(sentence)
        if verdict and (
            named := _named(sentence[verdict.end() :], known) or _named(sentence, known)
        ):
            return named
    if _REFUSAL.search(text):
        return set()
    if len(sentences) == 1 and not cut and not re.match(r"(?i)let\b", text):
        opening = _language(text.partition(":")[0], known)
        return {opening} if opening else _named(text, known) or _named(text.split(":")[-1], known)
    finished = text.rstrip('*"”)').endswith((".", "!"))
    leaning = [one for one in firm if finished and _LEANING.search(one)]
    return {name for one in leaning for name in _named(one, known)}


def _named(clause: str, known: Spellings) -> set[str]:
    """The languages that a clause puts forward, before it starts to explain."""
    for part in (clause, *_EXPLANATION.split(clause)):
        if name := _language(part, known):
            return {name}
        if part is not clause and (found := _mentions(part, known)):
            return found
    return _mentions(clause, known)


def _language(words: str, known: Spellings) -> str | None:
    """The label that the words spell, or else a language that is no label."""
    bare = words.strip("*_`\"'“”‘’.!:()[] ")
    return known.label(words.strip()) or (bare if len(bare) > 3 and family_of(bare) else None)


def _mentions(words: str, known: Spellings) -> set[str]:
    words = _OWN_LANGUAGE.sub(" it", words)
    found = list(known.mention.finditer(words))
    found = [one for one in found if not one[0].islower()] or found  # As in “needs polish”.
    others = re.finditer(r"\b[A-Z][a-z]{3,}\b", known.mention.sub(lambda m: "_" * len(m[0]), words))
    found += [one for one in others if one[0] != "English" and family_of(one[0])]
    return {
        known.label(one[0]) or one[0]
        for one in found
        if not _DENIED.search(words[: one.start()][-20:]) and not _DISMISSED.match(words, one.end())
    }
