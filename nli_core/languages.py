"""Recognising languages and countries by their names and codes, and each language's family.

The usual names are listed here. `langcodes` knows the rest, and is imported only when one is met,
since it would slow the start of every command.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

from language_data.names import load_trie, normalize_name
from language_data.util import data_filename

# Each entry is a language's code and the English name that it gets as a label.
_BRANCHES = {
    "Germanic": "af Afrikaans, da Danish, nl Dutch, en English, fo Faroese, fy Frisian, de German, "
    "is Icelandic, nds Low German, lb Luxembourgish, no Norwegian, sco Scots, sv Swedish, "
    "gsw Swiss German, yi Yiddish",
    "Romance": "ast Asturian, ca Catalan, co Corsican, fr French, gl Galician, it Italian, "
    "oc Occitan, pt Portuguese, ro Romanian, rm Romansh, sc Sardinian, scn Sicilian, es Spanish",
    "Slavic": "be Belarusian, bs Bosnian, bg Bulgarian, hr Croatian, cs Czech, mk Macedonian, "
    "cnr Montenegrin, pl Polish, ru Russian, sr Serbian, sh Serbo-Croatian, sk Slovak, "
    "sl Slovenian, uk Ukrainian",
    "Baltic": "lv Latvian, lt Lithuanian",
    "Celtic": "br Breton, ga Irish, gd Scottish Gaelic, cy Welsh",
    "Hellenic": "el Greek",
    "Albanian": "sq Albanian",
    "Armenian": "hy Armenian",
    "Indo-Aryan": "as Assamese, bn Bengali, bho Bhojpuri, dv Divehi, gu Gujarati, hi Hindi, "
    "ks Kashmiri, kok Konkani, mai Maithili, mr Marathi, ne Nepali, or Odia, pa Punjabi, "
    "rom Romani, sd Sindhi, si Sinhala, ur Urdu",
    "Iranian": "bal Balochi, prs Dari, ku Kurdish, os Ossetian, ps Pashto, fa Persian, tg Tajik",
    "Dravidian": "kn Kannada, ml Malayalam, ta Tamil, te Telugu",
    "Finnic": "et Estonian, fi Finnish",
    "Ugric": "hu Hungarian",
    "Turkic": "az Azerbaijani, ba Bashkir, cv Chuvash, kk Kazakh, ky Kyrgyz, tt Tatar, "
    "tr Turkish, tk Turkmen, ug Uyghur, uz Uzbek",
    "Mongolic": "mn Mongolian",
    "Semitic": "am Amharic, ar Arabic, he Hebrew, mt Maltese, ti Tigrinya",
    "Berber": "kab Kabyle, zgh Tamazight",
    "Cushitic": "om Oromo, so Somali",
    "Chadic": "ha Hausa",
    "Sinitic": "yue Cantonese, zh Chinese, hak Hakka, cmn Mandarin, nan Min Nan, wuu Wu Chinese",
    "Tibeto-Burman": "my Burmese, dz Dzongkha, bo Tibetan",
    "Japonic": "ja Japanese",
    "Koreanic": "ko Korean",
    "Tai": "lo Lao, th Thai",
    "Austroasiatic": "km Khmer, vi Vietnamese",
    "Malayo-Polynesian": "ceb Cebuano, fj Fijian, fil Filipino, id Indonesian, jv Javanese, "
    "mg Malagasy, ms Malay, mi Maori, sm Samoan, su Sundanese, tl Tagalog, to Tongan",
    "Bantu": "ny Chichewa, lg Ganda, ki Kikuyu, rw Kinyarwanda, rn Kirundi, ln Lingala, "
    "sn Shona, st Sotho, sw Swahili, tn Tswana, xh Xhosa, zu Zulu",
    "Volta-Niger": "ig Igbo, yo Yoruba",
    "Kwa": "ak Akan, ee Ewe",
    "Senegambian": "ff Fula, wo Wolof",
    "Mande": "bm Bambara",
    "Kartvelian": "ka Georgian",
    "Basque": "eu Basque",
    "Quechuan": "qu Quechua",
    "Tupian": "gn Guarani",
}
_ENTRIES = [
    (branch, *entry.split(" ", 1))
    for branch, entries in _BRANCHES.items()
    for entry in entries.split(", ")
]
_FAMILY = {name: branch for branch, _, name in _ENTRIES}
_BY_CODE = {code: name for _, code, name in _ENTRIES} | {"nb": "Norwegian", "nn": "Norwegian"}
_BY_NAME = {name.casefold(): name for name in _FAMILY} | {
    "slovene": "Slovenian",
    "farsi": "Persian",
    "taiwanese": "Taiwanese",
    "chinese mandarin": "Mandarin",
    "chinese cantonese": "Cantonese",
    "taiwanese mandarin": "Mandarin",
    "greek modern": "Greek",
    "modern greek": "Greek",
}
_FAMILY["Taiwanese"] = "Sinitic"

# Names that cover others, so that "Cantonese Chinese" is one language and not two.
_COVERS = {
    "Chinese": {name for name, branch in _FAMILY.items() if branch == "Sinitic"},
    "Filipino": {"Tagalog", "Cebuano"},
    "German": {"Swiss German", "Low German"},
    "Min Nan": {"Taiwanese"},
    "Persian": {"Dari", "Tajik"},
    "Serbo-Croatian": {"Bosnian", "Croatian", "Montenegrin", "Serbian"},
}

_NO_ANSWER = re.compile(
    r"\W*(|others?( languages?)?(\W+(please )?specify)?|"
    r"unknown|unk|und|undefined|unspecified|none|null|nan|n[./]?a|"
    r"missing|no answer|not (reported|given|stated|specified|known|available|applicable)|"
    r"empty|blank|tb[acd]|(i )?do(n.t| not) know|not sure|(please )?(select|choose)( one)?|"
    r"no (data|response)|withheld|redacted|keine angabe|unbekannt|andere|sonstige|autre|otr[oa]|"
    r"(i )?prefer not to (say|answer)|#(value|ref|name|div/0))\W*"
)
_MANY = {"bilingual", "multilingual", "multiple", "several", "mul"}
_JOINERS = re.compile(r"\s*(?:[,;/|+&]|\b(?:and|or)\b)\s*", re.IGNORECASE)
_LOCALE = re.compile(r"([a-z]{2,3})(?:[-_](?:han[st]|latn|cyrl))?(?:[-_]([a-z]{2}|419))?")
_OTHER = re.compile(r"others?\b", re.IGNORECASE)
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_LONGEST_NAME = 60


class Country(NamedTuple):
    """A country, its main language, and how many speak that there."""

    name: str
    language: str
    speakers: int


def normalise_label(raw: str) -> str:
    """The English name of the language that `raw` names or codes; any other label as typed."""
    label = tidy(raw)
    return _language(label) or label


def family_of(label: str) -> str | None:
    """The branch of a language, such as Romance, or None for a label that is no known language."""
    if label in _FAMILY:
        return _FAMILY[label]
    name = normalise_label(label)
    code = None if name in _FAMILY else _code_of_name(name)
    if code:  # Such as Brazilian Portuguese.
        name = _BY_CODE.get(code.split("-")[0], name)
    return _FAMILY.get(name)


def is_language(label: str) -> bool:
    """Whether a label names a language, however small, or a variety such as `Arabic (Gulf)`."""
    label = tidy(label)
    if _language(label):
        return True
    general = re.sub(r"\s*\(.*\)$", "", label[:_LONGEST_NAME])
    qualified = general.rpartition(" ")[2].casefold() in _BY_NAME
    return qualified or (len(general) > 3 and bool(_code_of_name(general)))


def variety_of(label: str) -> str | None:
    """The region or the script in a code such as `pt-BR`, which its label drops."""
    code = tidy(label).casefold().replace("_", "-")
    return code.partition("-")[2] or None if _LOCALE.fullmatch(code) else None


def country_of(label: str) -> Country | None:
    """The country that a name, two letters or three capitals stand for."""
    import langcodes
    from langcodes.data_dicts import TERRITORY_REPLACEMENTS

    if len(label) == 3 and label.isupper():
        label = TERRITORY_REPLACEMENTS.get(label.lower(), "")
    code = label.upper() if len(label) == 2 else _code_of_name(label, "territory") or ""
    if code == "EU" or not (code.isalpha() and langcodes.tag_is_valid(f"und-{code}")):
        return None
    main = langcodes.Language.get(f"und-{code}").maximize()
    language = normalise_label(main.language or "")
    return Country(main.territory_name(), language, main.speaking_population())


def speakers(code: str) -> int:
    """About how many people speak the language with this code; 0 if there is none."""
    import langcodes

    return langcodes.Language.get(code).speaking_population() if _language(code) else 0


def is_missing(raw: str) -> bool:
    """Whether a label is empty, or a way of giving no answer such as `other` or `n/a`."""
    return bool(_NO_ANSWER.fullmatch(tidy(raw).casefold())) and not _is_symbol(raw)


def names_several(raw: str) -> bool:
    """Whether a label lists more than one language, as `German/French` does."""
    label = tidy(raw)
    if label.casefold() in _MANY:
        return True
    if _language(label) or len(label) > 4 * _LONGEST_NAME:
        return False
    parts = filter(None, (part.strip("[]()'\" ") for part in _JOINERS.split(label)))
    listed = {_language(part) or ("other" if _OTHER.match(part) else None) for part in parts}
    adjacent = {_language(part) for part in re.split(r"[\s-]+", label)}
    return len(listed - {None}) > 1 or (len(adjacent) > 1 and None not in adjacent)


def _is_symbol(raw: str) -> bool:
    """Emoji, flags among them, are labels like any other, although they hold no letter."""
    return any(unicodedata.category(char) == "So" for char in raw)


def tidy(raw: str) -> str:
    """A label as it looks: on one line, without invisible characters or spare spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", raw)).split())


@lru_cache(maxsize=4096)
def _language(label: str) -> str | None:
    if len(label) > _LONGEST_NAME:
        return None
    label = unicodedata.normalize("NFKC", label).rstrip(".,;")
    key = label.casefold()
    words = " ".join(re.sub(r"[(),]", " ", key).split())
    if words in _BY_NAME:
        return _BY_NAME[words]
    locale = _LOCALE.fullmatch(key)
    if locale:
        return _from_code(*locale.groups())
    code = _code_of_name(label)
    if not code:
        return _named_twice(label)
    # A name with a region, such as Brazilian Portuguese, is a distinction that its user wants.
    return _from_code(code, None) if "-" not in code else None


def _named_twice(label: str) -> str | None:
    """The one language in `German (Deutsch)`, or the narrower one in `Cantonese Chinese`."""
    parts = [part.strip() for part in re.split(r"[()\[\],/:–]|\s-\s", label) if part.strip()]
    parts = parts if len(parts) > 1 else re.split(r"[\s-]+", label)
    if len(parts) != 2:
        return None
    first, second = map(_language, parts)
    if first == second or first in _COVERS.get(second or "", ()):
        return first
    return second if second in _COVERS.get(first or "", ()) else None


def _from_code(code: str, region: str | None) -> str | None:
    if code in _BY_CODE and not region:
        return _BY_CODE[code]
    import langcodes

    if not langcodes.tag_is_valid(f"{code}-{region}" if region else code):
        return None
    language = langcodes.Language.get(code)
    short = language.language or ""
    name = _BY_CODE.get(code) or _BY_CODE.get(short)
    if name:
        return name
    # Nearly any three letters code some small language, but "low" and "mix" do not mean to.
    return language.language_name() if len(short) == 2 else None


def _code_of_name(name: str, kind: str = "language") -> str | None:
    # `langcodes.find` also accepts prefixes, and so would take "Germany" for German.
    for language in ("en", "und") if kind == "language" else ("en",):
        codes = _names_in(language, kind).get(normalize_name(name))
        if codes:
            return str(codes[0].decode())
    return None


@cache
def _names_in(language: str, kind: str) -> Any:
    return load_trie(data_filename(f"trie/{language}/name_to_{kind}.marisa"))
