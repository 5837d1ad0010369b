"""Plain names for the parser's tags and relations, for punctuation, and for kinds of correction.

They are the names that a teacher would use. `phrases` builds its descriptions of features on them.
"""

from typing import NamedTuple


class Term(NamedTuple):
    """A tag's plain name and an example. In a longer example, brackets hold the part meant."""

    name: str
    example: str = ""


def _read_terms(table: str) -> dict[str, Term]:
    """Read lines of the form `tag | name | example`."""
    terms = {}
    for line in table.strip().splitlines():
        tag, name, example = (cell.strip() for cell in line.split("|"))
        terms[tag] = Term(name, example)
    return terms


# The universal parts of speech.
WORD_CLASSES = _read_terms("""
    ADJ   | adjective     | big
    ADP   | preposition   | in
    ADV   | adverb        | often
    AUX   | auxiliary     | is, can
    CCONJ | conjunction   | and
    DET   | determiner    | the
    INTJ  | interjection  | oh
    NOUN  | noun          | house
    NUM   | number        | two
    PART  | particle      | to, not
    PRON  | pronoun       | she
    PROPN | name          | Anna
    PUNCT | punctuation   |
    SCONJ | subordinator  | because
    SYM   | symbol        | %
    VERB  | verb          | go
    X     | other word    | etc
""")

# The English pipeline's fine tags and relations. Those of other pipelines are shown as they come.
FINE_TAGS = _read_terms("""
    ADD  | web address           |
    AFX  | prefix                | non
    CC   | conjunction           | and
    CD   | number                | two
    DT   | determiner            | each
    EX   | “there”               | there is
    FW   | foreign word          | etc
    HYPH | hyphen                |
    IN   | preposition           | among
    JJ   | adjective             | useful
    JJR  | comparative adjective | bigger
    JJS  | superlative adjective | biggest
    LS   | list marker           |
    MD   | modal verb            | might
    NFP  | stray mark            |
    NN   | singular noun         | city
    NNP  | name                  | Anna
    NNPS | plural name           | Alps
    NNS  | plural noun           | cities
    PDT  | predeterminer         | half
    POS  | possessive ending     | ’s
    PRP  | pronoun               | herself
    PRP$ | possessive            | its
    RB   | adverb                | often
    RBR  | comparative adverb    | faster
    RBS  | superlative adverb    | fastest
    RP   | particle              | give [up]
    SYM  | symbol                | %
    TO   | “to”                  | to go
    UH   | interjection          | oh
    VB   | base verb             | write
    VBD  | past-tense verb       | wrote
    VBG  | -ing verb             | writing
    VBN  | past participle       | written
    VBP  | present-tense verb    | we [write]
    VBZ  | -s verb               | writes
    WDT  | wh-determiner         | whichever
    WP   | wh-pronoun            | whom
    WP$  | “whose”               |
    WRB  | wh-adverb             | whenever
    XX   | unknown word          |
""")

RELATIONS = _read_terms("""
    ROOT      | main verb                    | she [left]
    acl       | clause on a noun             | a way [to go]
    acomp     | adjective complement         | it is [big]
    advcl     | adverbial clause             | go [if you can]
    advmod    | adverbial                    | [very] big
    agent     | agent of a passive           | seen [by] her
    amod      | adjective modifier           | a [big] house
    appos     | apposition                   | Anna, [my friend]
    attr      | noun complement              | she is [a nurse]
    aux       | auxiliary                    | [has] gone
    auxpass   | passive auxiliary            | [was] seen
    case      | possessive ending            | Anna[’s]
    cc        | conjunction                  | tea [and] milk
    ccomp     | complement clause            | I think [it works]
    compound  | compound                     | [bus] stop
    conj      | joined item                  | tea and [milk]
    csubj     | clause as subject            | [cooking] is fun
    csubjpass | clause as passive subject    | [cooking] is taught
    dative    | indirect object              | give [her] tea
    dep       | unclassified word            |
    det       | determiner                   | [the] house
    dobj      | direct object                | drink [tea]
    expl      | “there”                      | [there] is
    intj      | interjection                 | [well], no
    mark      | subordinator                 | [because] it works
    meta      | insertion                    |
    neg       | negation                     | is [not]
    nmod      | noun modifier                | [bus] and tram stops
    npadvmod  | noun as adverbial            | go [every day]
    nsubj     | subject                      | [she] left
    nsubjpass | passive subject              | [she] was seen
    nummod    | number                       | [two] days
    oprd      | object complement            | call it [luck]
    parataxis | clause set beside another    | it is, [I think], big
    pcomp     | clause after a preposition   | by [cooking]
    pobj      | object of a preposition      | in [town]
    poss      | possessor                    | [my] house
    preconj   | first of paired conjunctions | [both] tea and milk
    predet    | predeterminer                | [all] the time
    prep      | preposition                  | [in] town
    prt       | particle                     | give [up]
    punct     | punctuation                  |
    quantmod  | quantity modifier            | [about] ten
    relcl     | relative clause              | a man [who sings]
    xcomp     | verb complement              | want [to go]
""")

MARKS = {
    ",": "a comma",
    ".": "a full stop",
    ";": "a semicolon",
    ":": "a colon",
    "!": "an exclamation mark",
    "?": "a question mark",
    "-": "a hyphen or dash",
    "(": "an opening bracket",
    ")": "a closing bracket",
    '"': "a double quotation mark",
    "'": "an apostrophe or single quotation mark",
    "/": "a slash",
    "...": "three dots",
}

# An ERRANT type, such as M:DET, is an operation and a class, and is usually named by joining the
# two. The types in `_REPLACEMENTS` have names of their own.
_ERROR_CLASSES = {tag: term.name for tag, term in WORD_CLASSES.items()} | {
    "CONJ": "conjunction",
    "CONTR": "contraction",
    "NOUN:POSS": "possessive ending",
    "OTHER": "words",
    "PREP": "preposition",
    "VERB:FORM": "“to” before a verb",
    "VERB:TENSE": "auxiliary",
}
_OPERATIONS = {"M": "missing", "U": "unnecessary", "R": "wrong"}
_REPLACEMENTS = {
    "R:ADJ:FORM": "wrong form of an adjective",
    "R:MORPH": "wrong word from the same root",
    "R:NOUN:INFL": "ill-formed plural",
    "R:NOUN:NUM": "singular for plural, or the reverse",
    "R:ORTH": "capitals or spacing",
    "R:OTHER": "other rewording",
    "R:SPELL": "misspelling",
    "R:VERB:FORM": "wrong verb form",
    "R:VERB:INFL": "ill-formed verb",
    "R:VERB:SVA": "subject and verb disagree",
    "R:VERB:TENSE": "wrong tense",
    "R:WO": "word order",
}


def error_name(kind: str) -> str:
    """Put one of ERRANT's types into plain words, such as "missing determiner" for `M:DET`."""
    if kind in _REPLACEMENTS:
        return _REPLACEMENTS[kind]
    operation, _, error_class = kind.partition(":")
    if operation in _OPERATIONS and error_class in _ERROR_CLASSES:
        return f"{_OPERATIONS[operation]} {_ERROR_CLASSES[error_class]}"
    return kind
