"""HTML to text, with a blank line between paragraphs."""

import re
from functools import cache
from typing import TYPE_CHECKING

from nli_core.corpus.formats.documents.reading import Reading
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    from inscriptis.model.config import ParserConfig
    from lxml.html import HtmlElement

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|blockquote|table|tr|td|th|body|html"
_BLOCK_TAG = re.compile(rf"</?({_BLOCKS})(\s+[\w:-]+\s*=[^<>]*)?\s*/?>", re.IGNORECASE)
_INLINE = re.compile(
    r"</(span|strong|em|[biua]|font|su[bp]|del|ins)>|&(nbsp|amp|quot|apos|[lg]t|[lr][sd]quo|[mn]dash|hellip"
    r"|[a-z](acute|grave|uml|circ|tilde|cedil)|szlig|#\d{2,5}|#x[\da-f]{2,5});",
    re.IGNORECASE,
)
_TEXT_STYLE = re.compile(r"(?<![\w-])(?:display|white-space)\s*:[^;]*", re.IGNORECASE)
_NOTES = {
    "comment": "//aside | //*[@role='comment' or contains(concat(' ', @class, ' '), ' comment ')"
    " or @class='comments' or @id='comments']",
    "footnote": "//*[@role='doc-footnote']",
    "running head": "//div[@title='header' or @title='footer']",
}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def looks_like_html(text: str) -> bool:
    """Whether `text` has tags or entities that an editor wrote. `a < b` and `<name>` are not."""
    return bool(_BLOCK_TAG.search(text) or _INLINE.search(text))


def html_to_text(markup: str, reading: Reading | None = None) -> str:
    """The text that a browser shows of a page or a fragment. Nothing is fetched or run."""
    from inscriptis.html_engine import Inscriptis
    from lxml import etree, html

    reading = reading or Reading(markup)
    reading.check_tags(markup.count("<"))
    markup = re.sub(r"(?i)</(body|html)\s*>", "", markup)  # A browser reads on after these.
    if not _BLOCK_TAG.search(markup):  # Then its own line breaks are all the layout that it has.
        markup = f"<pre>{markup}</pre>"
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = html.document_fromstring(markup.encode("utf-8", "replace"), parser)
    changes = list(page.iter("ins", "del"))
    rejects = reading.rejects(one.get("data-author") or one.get("author") for one in changes)
    etree.strip_elements(page, "ins" if rejects else "del", with_tail=False)
    _drop_hidden(page, reading)
    size = len(page.text_content())
    for kind, note in ((kind, note) for kind, path in _NOTES.items() for note in page.xpath(path)):
        if 2 * len(text := note.text_content()) < size:  # Or it is the essay, as on a forum.
            reading.beside(kind, text)
            note.clear(keep_tail=True)
    for link in page.xpath("//a[starts-with(@href, '#')]"):  # So that `asides` knows an anchor.
        if re.fullmatch(r"\d{1,3}|[a-z]", mark := link.text_content().strip()):
            link[:], link.text = [], f"[{mark}]"
        for padding in link.xpath("following-sibling::*[1][. = '\xa0']"):
            padding.clear(keep_tail=True)
    etree.strip_tags(page, "font", "b", "i", "u", "em", "strong")
    try:
        if any(error.level_name == "FATAL" for error in parser.error_log):
            raise RecursionError
        text = Inscriptis(page, _as_prose()).get_text()
    except RecursionError:
        raise L1LensError(
            f"{quoted(reading.name)} has too many unclosed HTML tags to be read to its end. "
            "Open it in a browser, and save what that shows as plain text."
        ) from None
    return tidy_breaks("\n".join(line.strip() for line in text.split("\n")))


def _drop_hidden(page: "HtmlElement", reading: Reading) -> None:
    rules = "".join(page.xpath("//style[not(@media)]/text()")).partition("@media")[0].split("}")
    selectors = (rule.partition("{")[0] for rule in rules if _HIDING.search(rule))
    hidden = {name.strip() for selector in selectors for name in selector.split(",")}
    for node in page.xpath("//body//*[@hidden or @style or @class or @id]"):
        names = {f"#{node.get('id')}", *(f".{name}" for name in node.get("class", "").split())}
        names |= {node.tag + name for name in names}
        hides = "hidden" in node.attrib or _HIDING.search(node.get("style", "")) or names & hidden
        if hides and reading.drops("hidden passage", node.text_content()):
            node.clear(keep_tail=True)
        elif hides:
            node.attrib.clear()


@cache
def _as_prose() -> "ParserConfig":
    """Every block is a paragraph: no columns, bullets or margins are drawn."""
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig
    from inscriptis.model.css import CssParse
    from inscriptis.model.tag import CustomHtmlTagHandlerMapping

    css = dict(CSS_PROFILES["strict"])
    drawn = ["table", "tr", "td", "th", "ul", "ol", "li"]
    blocks = ["div", "blockquote", "section", "article", "header", "footer", "main", "aside"]
    blocks += ["figcaption", "caption", "dt", "dd", "hr"]
    css |= dict.fromkeys([*drawn, *blocks], css["p"])
    css |= dict.fromkeys(["nav", "noscript", "template", "button", "svg"], css["script"])
    plain = dict.fromkeys(drawn, lambda *_: None)
    config = ParserConfig(
        css, custom_html_tag_handler_mapping=CustomHtmlTagHandlerMapping(plain, plain)
    )
    config.attribute_handler.attribute_mapping = {
        "style": lambda style, on: CssParse.attr_style(";".join(_TEXT_STYLE.findall(style)), on)
    }
    return config


def tidy_breaks(text: str) -> str:
    """At most one blank line in a row, and none at either end."""
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")
