"""The five pair features of "High Level Features for Detecting Source Code Plagiarism across Programming
Languages" (UAM-C at CL-SOCO 2015). Each is the cosine of two vectors."""

import re
from collections import Counter
from collections.abc import Sequence

from speechplag.code.grams import Cosines, count_matrix, spelling_ngrams
from speechplag.code.syntax import COMMENTS, RESERVED, Syntax

FEATURES = {
    "lexical": "character trigrams outside reserved words",
    "stylistic": "eleven measures of writing style",
    "comments": "character trigrams of the comments",
    "strings": "character trigrams of the string literals",
    "structural": "ten counts of operations and statements",
}

_WORD = re.compile(r"\w+")
_FUNCTIONS = ("function_definition", "method_declaration", "constructor_declaration")
_WRITERS = "print println printf fprintf puts fputs putchar putc fputc write fwrite"


def paper_measure(name: str, files: Sequence[Syntax]) -> Cosines:
    if name == "stylistic":
        return Cosines([stylistic_measures(file) for file in files])
    if name == "structural":
        return Cosines([structural_counts(file) for file in files])
    text_of = {"lexical": lexical_text, "comments": comment_text, "strings": string_text}[name]
    return Cosines(count_matrix(spelling_ngrams(text_of(file), 3) for file in files)[0])


def lexical_text(file: Syntax) -> str:
    return "".join(token for token in file.tokens if token not in RESERVED[file.language])


def comment_text(file: Syntax) -> str:
    return " ".join(comment[2:].removesuffix("*/") for comment in file.of_kind(COMMENTS))


def string_text(file: Syntax) -> str:
    return " ".join(literal.strip('"') for literal in file.of_kind(frozenset({"string_literal"})))


def stylistic_measures(file: Syntax) -> list[float]:
    text = file.source.decode()
    lines, words = text.splitlines(), _WORD.findall(text)
    empty, vocabulary = sum(not line.strip() for line in lines), len(set(words))
    return [
        len(lines) - empty,
        text.count(" "),
        text.count("\t"),
        empty,
        sum(file.nodes[kind] for kind in _FUNCTIONS),
        sum(map(len, words)) / max(len(words), 1),
        sum(map(str.isupper, text)),
        sum(map(str.islower, text)),
        text.count("_"),
        vocabulary,
        len(words) / max(vocabulary, 1),
    ]


def structural_counts(file: Syntax) -> list[float]:
    tokens = Counter(file.tokens)

    def uses(words: str) -> int:
        return sum(tokens[word] for word in words.split())

    # Java's type arguments and C's pointers borrow the signs of operators.
    angles = 2 * (file.nodes["type_arguments"] + file.nodes["type_parameters"])
    stars = file.nodes["pointer_declarator"] + file.nodes["abstract_pointer_declarator"]
    return [
        max(uses("< > <= >= == !=") - angles, 0),
        max(uses("+ - * / % ++ --") - stars, 0),
        uses("= += -= *= /= %= &= |= ^= <<= >>= >>>="),
        file.nodes["call_expression"] + file.nodes["method_invocation"],
        uses("for while"),
        uses(_WRITERS),
        len(file.of_kind(COMMENTS)),
        sum(file.nodes[kind] for kind in _FUNCTIONS),
        uses("if switch break continue goto"),
        uses("return"),
    ]
