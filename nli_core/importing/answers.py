"""Finding the answer in a language model's reply.

Naming a language is not answering with it: "We can rule out Polish" names one too. So the model's
reasoning is set aside, and an answer counts only where the reply states it. These forms do, from
the most explicit to the least:

    {"l1": "Polish"}                    a JSON key
    <answer>Polish</answer>             a tag, or LaTeX's \\boxed{}
    Answer: Polish                      a heading
    The L1 is probably Polish.          a sentence that does nothing but give the verdict
    Polish. The articles are missing.   the language on its own, first or last

No other prose is interpreted.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from nli_core.formatting.wording import counted
from nli_core.importing.spellings import Spellings
from nli_core.languages import family_of, normalise_label

ANSWERED = "answered"
NOT_LISTED = "not listed"
CUT_OFF = "cut off"
NO_ANSWER = "no answer"
_WHY_NO_LABEL = {
    NOT_LISTED: "named an L1 outside the list",
    CUT_OFF: "ended before the answer",
    NO_ANSWER: "refused, or stated no one answer",
}

_LONGEST_REPLY = 20_000
_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_THOUGHT_ENDS = re.compile(
    rf"(?i)[<\[◁](?:/|\|end_of_){_THOUGHT}\|?[>\]▷]|\.\.\.done thinking\.|"
    r"<\|channel\|>final<\|message\|>|assistantfinal"
)
_THOUGHT_STARTS = re.compile(
    rf"(?i)[<\[◁](?:\|begin_of_)?{_THOUGHT}\|?[>\]▷]|^thinking\.\.\.\n|<\|channel\|>analysis"
)
_BREAKS_OFF = re.compile(r"(?:\b(?:and|or|but|the|an?|of|is|are|to|that|which|in|with)|,)$")

# The words that a statement of the answer is made of.
_QUALIFIERS = (
    r"(?:(?:the|my|our|his|her|their|this|final|predicted|most|likely|probable|best|"
    r"(?:writer|author|student|learner)['’]s)[ _]?){0,5}"
)
_ANSWER = r"(?:answer|verdict)"
_L1 = (
    r"(?:l1|(?:native|first)[ _-]?lang(?:uage)?|mother[ _-]?tongue|prediction|predicted|guess|"
    r"classification|label|class)(?:_guess|_prediction|_label)?(?: \([\w ]+\))?"
)
_VAGUE_HEADING = r"(?:language|conclusion|result|origin|output|choice)"
_HEDGES = (
    r"(?:(?:most|very|almost|quite|likely|probably|certainly|clearly|definitely|therefore|"
    r"presumably) ){0,3}"
)
_CONNECTIVE = r"(?:therefore|thus|hence|so|overall|however|but|in conclusion|in summary),? "
_LEAD_IN = (
    rf"(?:{_CONNECTIVE}|(?:based on|given|judging|considering) .{{1,200}}?, |"
    r".{1,200}?, (?:but|so) )?"
)
_I_SAY = (
    r"i(?: would|['’]d| will|['’]ll)? (?:think|believe|say|guess|choose|conclude|predict|go with)"
    r"(?: that)?:? "
)
_SUBJECT = (
    rf"(?:it|(?:the|this) (?:writer|author|student|learner)|"
    rf"{_QUALIFIERS}(?:{_ANSWER}|{_L1})(?: of (?:the|this) [\w'’]+(?: writer| author)?){{0,2}})"
)
_IS = r"(?:is|was|would be|must be|(?:appears|seems|is likely|is most likely) to be)"
_WRITTEN_BY = rf"(?:the|this) (?:essay|text) {_IS} {_HEDGES}written by"
_IT_IS = rf"{_HEDGES}(?:{_SUBJECT} {_HEDGES}{_IS}|it['’]s|{_WRITTEN_BY})\b:? ?"
_VERDICT = re.compile(
    rf"(?i)(?:{_LEAD_IN}(?:(?:{_I_SAY})?{_IT_IS}|{_I_SAY})|{_CONNECTIVE})?{_HEDGES}"
)
"""Whatever may stand before the language in a sentence that gives the verdict."""
_SPEAKER = re.compile(r"(?i)(?:an? )?(?:native )?(?:speaker of (.+)|(.+?) (?:native )?speaker)")

_SHORT_WORD = re.compile(r"[A-Za-z][a-z]{1,2} ?(?:[.!,;:(]|$)")

_ANSWER_KEY = re.compile(rf"(?i){_QUALIFIERS}(?:{_ANSWER}|{_L1})")
_VAGUE_KEY = re.compile(rf"(?i){_QUALIFIERS}{_VAGUE_HEADING}")
_RATIONALE_KEY = re.compile(
    r"(?i)rationale|reason(?:s|ing)?|explanation|justification|analysis|thoughts?"
)
_KEY_AND_VALUE = re.compile(r"""["']([\w -]{1,40})["']\s*:\s*["']([^"'\n]*)["']""")
_TAGGED = re.compile(r"(?i)<(?:answer|l1)>\s*([^<]{1,200})</|\\boxed\{(?:\\text\{)?([^}]{1,200})\}")
_ANSWER_HEADING, _L1_HEADING, _OTHER_HEADING = (
    re.compile(rf"(?i){_LEAD_IN}{_QUALIFIERS}{words} ?(?:[:=] ?|[-–—] |$)")
    for words in (_ANSWER, _L1, _VAGUE_HEADING)
)

# Markdown, HTML's emphasis and a terminal's colours.
_FORMATTING = re.compile(
    r"(?m)</?(?:b|i|p|em|strong)>|&nbsp;|\x1b?\[[\d;]+m|"
    r"[*`]|^\s{0,4}(?:#+|[-•>]|\d[.)]|[A-K][.)]) +|\([A-K]\) "
)
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”)]*\s+|\s*\n\s*")
_REMARK_STARTS = re.compile(
    r"(?i)[,;:(—]|\s[-–]+\s|"
    r"\b(?:because|since|as|given|due to|based on|(?:al)?though|rather than|with)\b"
)
_SECOND_THOUGHT = re.compile(
    r"(?i)\W*(?:(?:or|and|wait|actually|unlikely|ruled out|excluded)\b|no,|not?\W*$)"
)
_TAKES_IT_BACK = re.compile(r"(?i)(?:(?:actually|wait),? )?(?:no|wait)(?:[,.!]|$)")
_DENIAL = re.compile(
    r"(?i)n['’]t\b|\b(?:no|not|cannot|never|nope|hardly|less|least|low|wrong|unlikely|improbable|"
    r"impossible|doubt\w*|rule[ds]?|out|exclu\w+|eliminat\w+|reject\w*)\b|(?<![\d.])0 ?%"
)


class Answer(NamedTuple):
    """What a reply amounts to. `label` is None unless its `status` is `ANSWERED`."""

    label: str | None
    status: str
    rationale: str = ""


def read_answer(reply: str, known: Spellings) -> Answer:
    """The one label that a reply states as its answer, or why there is none."""
    label = known.label(reply)
    if label:
        return Answer(label, ANSWERED)

    text = _THOUGHT_ENDS.split(reply)[-1].strip()[-_LONGEST_REPLY:]
    only_thought = bool(reply.strip()) and not text
    if only_thought or _THOUGHT_STARTS.search(text):
        return Answer(None, CUT_OFF)

    record = _json_object(text)
    rationales = [str(value) for key, value in record.items() if _RATIONALE_KEY.fullmatch(key)]
    rationale = rationales[0] if rationales else text
    language = _stated_in_json(record, known) if record else _stated_in_words(text, known)
    if language is None:
        unfinished = text.count("{") > text.count("}") or _breaks_off(text)
        return Answer(None, CUT_OFF if unfinished else NO_ANSWER, rationale)

    if language not in known.labels and normalise_label(language) == "Mandarin":
        language = known.label("Chinese") or language
    if language not in known.labels:
        return Answer(None, NOT_LISTED, rationale)
    return Answer(language, ANSWERED, rationale)


def describe_unanswered(statuses: Iterable[str]) -> str:
    """A sentence on how many replies gave no label, and why; empty if all gave one."""
    counts = Counter(status for status in statuses if status != ANSWERED)
    if not counts:
        return ""
    kinds = [f"{count:,} {_WHY_NO_LABEL[status]}" for status, count in counts.most_common()]
    total = counted(counts.total(), "answer")
    return f"{total} gave no label and counted as wrong: {'; '.join(kinds)}."


def _json_object(text: str) -> dict[str, Any]:
    """The JSON object in a reply, whatever stands around it. Empty if there is none."""
    start, end = text.find("{"), text.rfind("}") + 1
    if start < 0:
        return {}
    try:
        return dict(json.loads(text[start:end], strict=False))
    except (ValueError, RecursionError):  # It may break off, or be written as Python would.
        return dict(_KEY_AND_VALUE.findall(text))


def _stated_in_json(record: dict[str, Any], known: Spellings) -> str | None:
    # Beside a key such as `l1`, the key `language` is about the essay.
    keys = [key for key in record if _ANSWER_KEY.fullmatch(key)]
    if not keys:
        keys = [key for key in record if _VAGUE_KEY.fullmatch(key)]
    languages = set()
    for key in keys:
        if isinstance(record[key], dict):
            languages.add(_stated_in_json(record[key], known))
        else:
            languages.add(_verdict(str(record[key]), known))
    return _only(languages)


def _stated_in_words(text: str, known: Spellings) -> str | None:
    tagged = [in_tag or in_box for in_tag, in_box in _TAGGED.findall(text)]
    if tagged:
        return _verdict(tagged[-1].strip(), known)

    sentences = [one for one in _SENTENCE_END.split(_FORMATTING.sub("", text)) if one]
    for heading in (_ANSWER_HEADING, _L1_HEADING, _OTHER_HEADING):
        places = [place for place, sentence in enumerate(sentences) if heading.match(sentence)]
        if not places:
            continue
        last = places[-1]
        language = _verdict(_words_after(heading, sentences[last:]), known)
        if language:
            return language
        if heading is _ANSWER_HEADING:  # After "Answer: unknown", no earlier guess counts.
            sentences = sentences[last + 1 :]

    if _breaks_off(text):
        sentences = sentences[:-1]
    verdicts = set()
    for place, sentence in enumerate(sentences):
        if _VERDICT.sub("", sentence, count=1) != sentence:
            verdicts.add(_verdict_in_sentence(_words_after(_VERDICT, sentences[place:]), known))
    if any(verdicts):
        return _only(verdicts)
    return _standing_alone(sentences, known)


def _words_after(opening: re.Pattern[str], sentences: list[str]) -> str:
    """The rest of the first sentence after its `opening`, or else the next line."""
    rest = opening.sub("", sentences[0], count=1)
    return rest or " ".join(sentences[1:2])


def _standing_alone(sentences: list[str], known: Spellings) -> str | None:
    """The language that opens or closes a reply, unless the reply goes through several."""
    languages = [_verdict_in_sentence(sentence, known) for sentence in sentences]
    language = _only(set(languages))
    if language is None:
        return None
    opens = languages[0] is not None
    # After "Ruled out:" or a question, a last word need not be the answer.
    closes = languages[-1] is not None and (opens or sentences[-2].endswith((".", "!")))
    if not opens and not closes:
        return None
    if opens and any(_TAKES_IT_BACK.match(later) for later in sentences[1:]):
        return None
    sentence = sentences[0] if opens else sentences[-1]
    if _DENIAL.search(sentence.partition("because")[0]):  # As in "Polish: ruled out" or "No."
        return None
    return language


def _verdict_in_sentence(words: str, known: Spellings) -> str | None:
    """As `_verdict`, but without short codes: "I think so" does not mean Somali."""
    short_word = _SHORT_WORD.match(_VERDICT.sub("", words, count=1))
    if short_word and short_word[0].strip(" .!,;:(") not in known.labels:
        return None
    return _verdict(words, known)


def _verdict(words: str, known: Spellings) -> str | None:
    """The language that these words give, if they are only that, a hedge and a remark."""
    words = _VERDICT.sub("", words, count=1)
    if words.endswith("?"):
        return None
    whole = _language(words, known)  # A label may have brackets or a comma of its own.
    if whole:
        return whole
    answer, *remarks = _REMARK_STARTS.split(words)
    if remarks:
        next_words = _VERDICT.sub("", remarks[0].strip(), count=1)
        is_list = _language(next_words, known) and "rather than" not in words
        if is_list or _SECOND_THOUGHT.match(words, len(answer)):
            return None
    return _language(answer, known)


def _language(words: str, known: Spellings) -> str | None:
    """The label that the words spell, or else a language that is no label."""
    words = words.strip()
    speaker = _SPEAKER.fullmatch(words.rstrip(".!"))
    if speaker:
        words = speaker[1] or speaker[2]
    label = known.label(words)
    if label:
        return label
    bare = words.strip("_\"'“”‘’.!:()[] ")
    # On their own, two or three letters are hardly meant as a language.
    return bare if len(bare) > 3 and family_of(bare) else None


def _only(languages: set[str | None]) -> str | None:
    """The one language among these; None if there are several."""
    named = languages - {None}
    return named.pop() if len(named) == 1 else None


def _breaks_off(text: str) -> bool:
    return bool(_BREAKS_OFF.search(text[-20:]))
