"""Reading the visible text of HTML, with a blank line between paragraphs."""

import re
from collections.abc import Iterator
from functools import cache

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from inscriptis.model.css import CssParse
from inscriptis.model.tag import CustomHtmlTagHandlerMapping
from lxml import etree, html

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.reading import (
    HIDDEN,
    STRUCK_OUT,
    Reading,
    gap_for,
    tidy_text,
)
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|blockquote|table|tr|td|th|body|html"
_BLOCK_TAG = re.compile(rf"</?({_BLOCKS})(\s+[\w:-]+\s*=[^<>]*)?\s*/?>", re.IGNORECASE)
_INLINE = re.compile(
    r"</(span|strong|em|[biua]|font|su[bp]|del|ins|strike)>|&(nbsp|amp|quot|apos|[lg]t|[lr][sd]quo|[mn]dash|hellip"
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
# For each kind of passage that is left out: the style that marks it, and the elements that do.
_UNWANTED = {
    HIDDEN: (r"(?i)display\s*:\s*none|visibility\s*:\s*hidden", "//body//*[@hidden]"),
    STRUCK_OUT: (r"(?i)text-decoration[\w-]*\s*:[^;]*line-through", "//s | //strike"),
}


def looks_like_html(text: str) -> bool:
    """Whether `text` has tags or entities that an editor wrote. `a < b` and `<name>` are not."""
    is_possible = ("<" in text or "&" in text) and len(text) <= limits.MAX_MARKUP_BYTES
    return is_possible and bool(_BLOCK_TAG.search(text) or _INLINE.search(text))


def html_to_text(markup: str, reading: Reading | None = None) -> str:
    """The text that a browser shows of a page or a fragment. Nothing is fetched or run."""
    reading = reading or Reading(markup)
    limits.check_document(reading.name, markup.count("<"), limits.MAX_TAGS, "tags of markup")
    markup = re.sub(r"(?i)</(body|html)\s*>", "", markup)  # A browser reads on after these.
    if not _BLOCK_TAG.search(markup):  # Then its own line breaks are all the layout that it has.
        markup = f"<pre>{markup}</pre>"
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = html.document_fromstring(markup.encode("utf-8", "replace"), parser)
    authors = [one.get("data-author") or one.get("author") for one in page.iter("ins", "del")]
    unwanted = "ins" if reading.rejects_changes(authors) else "del"
    etree.strip_elements(page, unwanted, with_tail=False)
    etree.strip_tags(page, "ins", "del")  # Their own style often strikes them out.
    for kind, (style, path) in _UNWANTED.items():
        for node in [*page.xpath(path), *_styled(page, style)]:
            node.attrib.clear()
            if reading.leaves_out(kind, node.text_content()):
                node[:], node.text = [], gap_for(node.text_content())
    size = len(page.text_content())
    for kind, note in ((kind, note) for kind, path in _NOTES.items() for note in page.xpath(path)):
        if 2 * len(note.text_content()) < size:  # Or it is the essay, as on a forum.
            reading.add_margin_note(kind, note.text_content())
            note.clear(keep_tail=True)
    for link in page.xpath("//a[starts-with(@href, '#')]"):  # So that `asides` knows an anchor.
        mark = link.text_content().strip()
        if re.fullmatch(r"\d{1,3}|[a-z]", mark):
            link[:], link.text = [], f"[{mark}]"
        for padding in link.xpath("following-sibling::*[1][. = '\xa0']"):
            padding.clear(keep_tail=True)
    etree.strip_tags(page, "font", "b", "i", "u", "em", "strong")
    try:
        if any(error.level_name == "FATAL" for error in parser.error_log):
            raise RecursionError
        text = Inscriptis(page, _parser_settings()).get_text()
    except RecursionError:
        raise L1LensError(
            f"{quoted(reading.name)} has too many unclosed HTML tags to be read to its end. "
            "Open it in a browser, and save what that shows as plain text."
        ) from None
    return tidy_text("\n".join(line.strip() for line in text.split("\n")))


def _styled(page: html.HtmlElement, style: str) -> Iterator[html.HtmlElement]:
    """The elements whose own style matches `style`, or that of their class or id."""
    rules = "".join(page.xpath("//style[not(@media)]/text()")).partition("@media")[0].split("}")
    selectors = (rule.partition("{")[0] for rule in rules if re.search(style, rule))
    selected = {name.strip() for selector in selectors for name in selector.split(",")}
    for node in page.xpath("//body//*[@style or @class or @id]"):
        names = {f"#{node.get('id')}", *(f".{name}" for name in node.get("class", "").split())}
        names |= {node.tag + name for name in names}
        if names & selected or re.search(style, node.get("style", "")):
            yield node


@cache
def _parser_settings() -> ParserConfig:
    """Every block is a paragraph: no columns, bullets or margins are drawn."""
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
