"""The words of a document, with a blank line between paragraphs."""

import io
import logging
import re
from collections.abc import Callable

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.decoding import decode
from speechplag.io.workbooks import check_unpacked_size

UNREAD_DOCUMENT_SUFFIXES = frozenset({".doc", ".odt", ".rtf", ".pages", ".epub", ".mht", ".mhtml", ".pptx"})
#: A web page is parsed this many characters at a time, so that too long a one is refused early.
_PAGE_STEP = 200_000


def document_text(data: bytes, suffix: str, name: str) -> str:
    """The text of a file in the format of `suffix`. Raises `InputError` if it is unreadable or too long."""
    if suffix not in READERS:
        raise InputError(f"{name}: {suffix} documents are not read; save it as .docx, .pdf or .txt")
    try:
        return READERS[suffix](data, name).strip()
    except InputError:
        raise
    except Exception as error:  # A damaged document raises whatever its parser happens to meet.
        raise InputError(f"{name} cannot be read as {suffix}: it is damaged or has a password") from error


def _plain_text(data: bytes, name: str) -> str:
    if data.startswith(rb"{\rtf"):
        raise InputError(f"{name} is rich text (RTF) under another name; save it as plain text")
    return decode(data, name)[0].replace("\r\n", "\n").replace("\r", "\n")


class _HtmlText:
    """Collects a page's words from lxml's parser, which calls these methods."""

    HIDDEN = frozenset({"script", "style", "title", "template", "iframe"})
    INLINE = re.compile(
        "a|abbr|b|bdi|big|cite|code|del|em|font|i|ins|mark|q|s|small|span|strong|sub|sup|tt|u|wbr"
    )

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.hidden = ""
        self.preformatted = False
        self.open_tags = self.words = 0

    def start(self, tag: str, attrs: object) -> None:
        self.open_tags += 1
        if tag in self.HIDDEN:
            self.hidden = self.hidden or tag
        self.preformatted |= tag == "pre"
        if not self.INLINE.fullmatch(tag):
            self.parts.append("\n" if tag == "br" else "\n\n")

    def end(self, tag: str) -> None:
        self.open_tags -= 1
        if tag == self.hidden:
            self.hidden = ""
        self.preformatted &= tag != "pre"
        if tag != "br" and not self.INLINE.fullmatch(tag):
            self.parts.append("\n\n")

    def data(self, data: str) -> None:
        if not self.hidden:
            self.words += len(data.split())
            self.parts.append(data if self.preformatted else re.sub(r"\s+", " ", data))

    def close(self) -> str:
        return "".join(self.parts)


def _html_text(data: bytes, name: str) -> str:
    from lxml import etree

    # Python's own parser takes quadratic time over tags that are never closed.
    markup = _plain_text(data, name) or " "
    page = _HtmlText()
    parser = etree.HTMLParser(target=page, huge_tree=True)
    searched = 0
    for start in range(0, len(markup), _PAGE_STEP):
        piece = markup[start : start + _PAGE_STEP]
        parser.feed(piece)
        # Tags can divide a word, so this count is rough. The exact one comes at the end.
        limits.check_count(page.words // 2, limits.SOURCE_WORDS, "words", name)
        searched += page.open_tags * piece.count("</")
        if searched > limits.OPEN_TIMES_CLOSING_TAGS:
            raise limits.LimitError(f"{name} has too many tags that are never closed; save it as plain text")
    return _normalize_space(parser.close(), name)


def _normalize_space(text: str, name: str) -> str:
    limits.check_words(text, limits.SOURCE_WORDS, name)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in text.split("\n")))


def _markdown_text(data: bytes, name: str) -> str:
    from markdown_it import MarkdownIt

    text = _plain_text(data, name)
    limits.check_words(text, limits.SOURCE_WORDS, name)
    return _html_text(MarkdownIt().enable("table").render(text).encode(), name)


def _word_text(data: bytes, name: str) -> str:
    import docx
    from docx.oxml.ns import qn

    check_unpacked_size(data, limits.DOCUMENT_BYTES, name)
    # `Document.paragraphs` leaves out tables, text boxes and tracked insertions.
    marks = {qn("w:p"): "\n\n", qn("w:br"): "\n", qn("w:tab"): " ", qn("w:noBreakHyphen"): "-"}
    elements = docx.Document(io.BytesIO(data)).element.body.iter(qn("w:t"), *marks)
    return _normalize_space("".join(marks.get(node.tag) or node.text or "" for node in elements), name)


def _pdf_text(data: bytes, name: str) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    pages = pypdf.PdfReader(io.BytesIO(data)).pages
    limits.check_count(len(pages), limits.PDF_PAGES, "pages", name)
    text = ""
    words = 0
    for page in pages:
        page_text = page.extract_text()
        words += len(page_text.split())
        limits.check_count(words, limits.SOURCE_WORDS, "words", name)
        text += page_text + "\n"
    if not text.strip():
        raise InputError(f"{name} holds no text, and is probably a scan; run text recognition (OCR) on it")
    text = _normalize_space(text.replace("\0", "").encode(errors="replace").decode(), name)
    return re.sub(r"\b([^\W\d_]+) ?[-\u00ad\u2010]\n([a-z]+)", _dehyphenate, text)


def _dehyphenate(broken: re.Match[str]) -> str:
    """Tell a word that the typesetter divided (exam-ple) from one with its own hyphen (well-known)."""
    from wordfreq import zipf_frequency

    first, second = broken.groups()
    whole, *halves = (zipf_frequency(word, "en") for word in (first + second, first, second))
    return f"{first}-{second}" if whole < 2 and min(halves) > 3 else first + second


READERS: dict[str, Callable[[bytes, str], str]] = {
    ".txt": _plain_text,
    ".text": _plain_text,
    ".md": _markdown_text,
    ".markdown": _markdown_text,
    ".html": _html_text,
    ".htm": _html_text,
    ".xhtml": _html_text,
    ".docx": _word_text,
    ".pdf": _pdf_text,
}
