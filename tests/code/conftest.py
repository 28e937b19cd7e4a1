import random
import re
from pathlib import Path

import pytest

from speechplag.code import CodeFile, read_code
from speechplag.code.syntax import COMMENTS, RESERVED, parse


@pytest.fixture(scope="session")
def exercises():
    return Path(__file__).parents[2] / "scripts" / "data" / "code_pairs"


@pytest.fixture(scope="session")
def programs(exercises):
    return {file.id: file for file in read_code(exercises).files}


@pytest.fixture(scope="session")
def separate(programs):
    """Ten programs that owe nothing to one another."""
    return [file for name, file in programs.items() if "separate" in name.lower()]


@pytest.fixture(scope="session")
def disguise():
    """New names and strings, no comments, and one token a line."""

    def disguised(file, name, seed=0):
        chance, syntax, names = random.Random(seed), parse(file.text, file.language), {}
        kept = RESERVED[file.language] | {
            "System",
            "out",
            "print",
            "println",
            "printf",
            "puts",
            "putchar",
            "String",
        }
        tokens = []
        for token, kind in zip(syntax.tokens, syntax.kinds, strict=True):
            fresh = "".join(chance.choices("bcdfgklmnp", k=8))
            if kind == "string_literal":
                token = f'"{fresh}"'
            elif re.fullmatch(r"[A-Za-z_]\w*", token) and token not in kept:
                token = names.setdefault(token, fresh)
            if kind not in COMMENTS:
                tokens.append(token)
        return CodeFile(name, "\n".join(tokens))

    return disguised


@pytest.fixture
def write(tmp_path):
    def written(folder, files, encoding="utf-8"):
        for file in files:
            path = tmp_path / folder / file.id
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.text.encode(encoding))
        return tmp_path / folder

    return written


STYLES = {
    "ana": ("    ", " {", " ", "{0}{1}", "// {}"),
    "bo": ("\t", "\n\t{", "", "{0}_{2}", "/* {} */"),
    "cy": ("  ", "{", "  ", "m{1}", "/**\n   * {}.\n   */"),
}


@pytest.fixture(scope="session")
def styled():
    """Classes drawn from one vocabulary, which differ only in layout and naming."""

    def by(author, seed):
        indent, brace, gap, naming, comment = STYLES[author]
        chance = random.Random(f"{author}{seed}")
        words = ["count", "total", "index", "limit", "price", "width", "score", "level", "speed", "depth"]
        lines = [f"class Task{seed}{brace}"]
        for _ in range(chance.randint(3, 6)):
            a, b, c = (naming.format(x, y.title(), y) for x, y in (chance.sample(words, 2) for _ in range(3)))
            lines += [
                indent + comment.format(" ".join(chance.sample(words, 3))),
                f"{indent}int {a}(int {b}){brace}",
                f"{indent * 2}int {c}{gap}={gap}{b}{gap}{chance.choice('+-*')}{gap}{chance.randint(2, 99)};",
                f"{indent * 2}return {c};",
                indent + "}",
            ]
        return CodeFile(f"{author}/src/Task{seed}.java", "\n".join([*lines, "}", ""]))

    return lambda seeds, authors=STYLES: [by(author, seed) for author in authors for seed in seeds]
