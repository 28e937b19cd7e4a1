"""Parses Java and C with tree-sitter, which reads on past syntax errors. Nothing is compiled or run."""

import re
import time
from collections import Counter
from dataclasses import dataclass, replace
from sys import intern

import numpy as np

from speechplag.errors import InputError, SpeechplagError

try:
    import tree_sitter_c
    import tree_sitter_java
    from tree_sitter import Language, Parser, Query, QueryCursor, Tree
except ImportError as error:
    raise SpeechplagError(
        'reading source code needs an extra: run pip install ".[code]" in your clone of the project'
    ) from error

_GRAMMARS = {"java": Language(tree_sitter_java.language()), "c": Language(tree_sitter_c.language())}

_BOTH = (
    "break case char const continue default do double else enum false float for goto if int long return "
    "short static switch true void volatile while "
)
_JAVA = (
    "abstract assert boolean byte catch class extends final finally implements import instanceof interface "
    "native new null package private protected public strictfp super synchronized this throw throws "
    "transient try"
)
_C = "NULL auto bool extern inline register restrict signed sizeof struct typedef union unsigned"
RESERVED = {"java": frozenset((_BOTH + _JAVA).split()), "c": frozenset((_BOTH + _C).split())}

COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
STRINGS = frozenset({"string_literal", "char_literal", "character_literal"})
#: Lines that say where a file lives and what it needs. Editors write them, so they are no one's work.
HEADERS = frozenset({"package_declaration", "import_declaration", "preproc_include"})
_NOT_ENTERED = COMMENTS | STRINGS | HEADERS
#: A real file takes milliseconds, but recovering from thousands of errors in a row can take hours.
PARSE_SECONDS = 10
_CHUNK = 1024
#: Each `a <` left open may be a comparison or a type. Keeping both readings of thousands takes gigabytes,
#: in one step that cannot be interrupted.
OPEN_ANGLES = 500
_ANGLE_AFTER_NAME = re.compile(rb"\w\s*<(?![</=])")


@dataclass(frozen=True, slots=True)
class Syntax:
    """A parsed file. Each comment, string literal and header line is one token."""

    language: str
    #: The text as UTF-8, which `spans` point into.
    source: bytes
    tokens: list[str]
    #: tree-sitter's name for each token.
    kinds: list[str]
    #: (start, end) of each token in bytes, shape (tokens, 2).
    spans: np.ndarray
    #: How many inner nodes of each kind the tree has.
    nodes: Counter[str]
    depth: int

    def of_kind(self, kinds: frozenset[str]) -> list[str]:
        return [token for token, kind in zip(self.tokens, self.kinds, strict=True) if kind in kinds]

    def without(self, places: np.ndarray) -> Syntax:
        """The same file with these tokens left out of the token lists."""
        kept = np.setdiff1d(np.arange(len(self.tokens)), places).tolist()
        tokens, kinds = [self.tokens[i] for i in kept], [self.kinds[i] for i in kept]
        return replace(self, tokens=tokens, kinds=kinds, spans=self.spans[kept])

    def lines(self) -> np.ndarray:
        """The first and last line of each token, counted from 1, shape (tokens, 2)."""
        breaks = np.flatnonzero(np.frombuffer(self.source, np.uint8) == ord("\n"))
        return np.searchsorted(breaks, self.spans - [0, 1]) + 1


def query(pattern: str, language: str) -> QueryCursor:
    return QueryCursor(Query(_GRAMMARS[language], pattern))


def parse(text: str, language: str, name: str = "the file") -> Syntax:
    source = text.encode()
    return flatten(parse_tree(source, language, name), source, language)


def parse_tree(source: bytes, language: str, name: str) -> Tree:
    if language == "java" and source.count(b"<") > OPEN_ANGLES:
        unclosed = (len(_ANGLE_AFTER_NAME.findall(each)) - each.count(b">") for each in source.split(b";"))
        if max(unclosed) > OPEN_ANGLES:
            raise InputError(f"{name} has a statement with over {OPEN_ANGLES} unclosed '<'; leave it out")
    deadline = time.thread_time() + PARSE_SECONDS

    def next_chunk(offset: int, _: object) -> bytes:
        # An empty chunk is the end of the file, which stops the parser.
        return source[offset : offset + _CHUNK] if time.thread_time() <= deadline else b""

    tree = Parser(_GRAMMARS[language]).parse(next_chunk)
    if time.thread_time() > deadline:
        raise InputError(f"{name} is too garbled to parse within {PARSE_SECONDS} seconds; leave it out")
    return tree


def flatten(tree: Tree, source: bytes, language: str) -> Syntax:
    """List the tree's leaves. A cursor does the walking, so deep nesting cannot overflow the stack."""
    kinds: list[str] = []
    spans: list[tuple[int, int]] = []
    inner: list[str] = []
    cursor = tree.walk()
    depth = deepest = 0
    while (node := cursor.node) is not None:
        kind = node.type
        if kind not in _NOT_ENTERED and cursor.goto_first_child():
            inner.append(kind)
            depth += 1
            deepest = max(deepest, depth)
            continue
        start, end = node.byte_range
        # The parser invents empty tokens to mend errors, and counts a directive's line break as one.
        if depth and end > start and kind != "\n":
            kinds.append(intern(kind))
            spans.append((start, end))
        while depth and not cursor.goto_next_sibling():
            cursor.goto_parent()
            depth -= 1
        if not depth:
            break
    tokens = [intern(source[start:end].decode(errors="replace")) for start, end in spans]
    places = np.array(spans, np.int32).reshape(-1, 2)
    return Syntax(language, source, tokens, kinds, places, Counter(inner), deepest)
