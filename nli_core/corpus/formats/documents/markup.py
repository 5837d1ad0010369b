"""HTML and Word files to text, with a blank line between paragraphs."""

import io
import re
import zipfile
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inscriptis.model.config import ParserConfig

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|blockquote|table|tr|td|th|body|html"
_BLOCK_TAG = re.compile(rf"</?({_BLOCKS})(\s+[\w:-]+\s*=[^<>]*)?\s*/?>", re.IGNORECASE)
_INLINE = re.compile(
    r"</(span|strong|em|[biua]|font|su[bp])>|&(nbsp|amp|quot|apos|[lg]t|[lr][sd]quo|[mn]dash|hellip"
    r"|[a-z](acute|grave|uml|circ|tilde|cedil)|szlig|#\d{2,5}|#x[\da-f]{2,5});",
    re.IGNORECASE,
)
_TEXT_STYLE = re.compile(r"(?<![\w-])(?:display|white-space)\s*:[^;]*", re.IGNORECASE)


def looks_like_html(text: str) -> bool:
    """Whether `text` has tags or entities that an editor wrote. `a < b` and `<name>` are not."""
    return bool(_BLOCK_TAG.search(text) or _INLINE.search(text))


def html_to_text(markup: str) -> str:
    """The text that a browser shows of a page or a fragment. Nothing is fetched or run."""
    from inscriptis import get_text

    if not _BLOCK_TAG.search(markup):  # Then its own line breaks are all the layout that it has.
        markup = f"<pre>{markup}</pre>"
    text = get_text(markup.encode("utf-8", "replace").decode(), _as_prose())
    return tidy_breaks("\n".join(line.strip() for line in text.split("\n")))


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


def word_to_text(body: bytes, links: bytes | None) -> str:
    """A Word file's main part, with tracked changes accepted and two breaks after a paragraph.

    Mammoth is given no other part, so it unpacks nothing that was not held to the limits.
    """
    from mammoth import documents, docx, raw_text, transforms

    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as parts:
        parts.writestr("word/document.xml", body)
        if links:
            parts.writestr("word/_rels/document.xml.rels", links)
    # Its raw text leaves a line break out, which would run two words together.
    with_breaks = transforms.element_of_type(documents.Break, lambda _: documents.text("\n"))
    return raw_text.extract_raw_text_from_element(with_breaks(docx.read(package).value))


def tidy_breaks(text: str) -> str:
    """At most one blank line in a row, and none at either end."""
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")
