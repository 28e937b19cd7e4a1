import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.code import pairs, syntax
from speechplag.code.coverage import RUN, Coverage
from speechplag.code.grams import Cosines, count_matrix
from speechplag.code.matches import LineMatch, find_matches
from speechplag.code.pairs import FEATURES, PairTable, measure_pairs
from speechplag.code.paper_features import comment_text, string_text, structural_counts, stylistic_measures
from speechplag.code.shapes import Shape, shape_of
from speechplag.code.syntax import parse
from speechplag.errors import InputError

PIECES = [
    *"{}();=+\"'\n é\\",
    "int ",
    "a",
    "b ",
    "/*",
    "*/",
    "//",
    "#define ",
    "for",
    "class ",
    "System",
    ".",
]
broken_code = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def measured(files, features=tuple(FEATURES)):
    return PairTable.joined(list(measure_pairs(files, features)))


def cosine(a, b):
    length = math.hypot(*a.values()) * math.hypot(*b.values())
    return sum(a[key] * b[key] for key in a) / length if length else 0


def test_lexical_is_the_trigram_cosine_without_space_case_or_reserved_words():
    files = [parse("int Total = total + 1;", "c"), parse("final  int total = 1;", "java")]
    a, b = (Counter(text[i : i + 3] for i in range(len(text) - 2)) for text in ("total=total+1;", "total=1;"))
    assert measured(files, ["lexical"]).features[0, 0] == pytest.approx(cosine(a, b))


def test_comment_marks_inside_strings_and_quotes_inside_comments_are_told_apart():
    file = parse('char *u = "http://x"; /* say "hi" */ // bye', "c")
    assert (string_text(file), comment_text(file).split()) == ("http://x", ["say", '"hi"', "bye"])


def test_structural_counts_agree_across_the_languages():
    body = "for (int i = 0; i < 3; i++) { if (i == 1) %s(g(i) * 2); } return 0; /* done */"
    c = parse("int f(char *p) {" + body % "printf" + "}", "c")
    java = parse("class A { int f(List<String> p) {" + body % "System.out.println" + "} }", "java")
    assert structural_counts(c) == structural_counts(java) == [2, 2, 1, 2, 1, 1, 1, 1, 1, 1]


def test_stylistic_measures():
    file = parse("int a_B() {\n\n\treturn a_B;\n}\n", "c")
    assert stylistic_measures(file) == [3, 3, 1, 1, 1, 15 / 4, 2, 11, 2, 3, 4 / 3]


def test_only_a_consistent_renaming_keeps_a_run():
    first, renamed, other = (
        shape_of(parse(f"void f() {{ {code}; }}", "c")).renamed_ngrams(5)[-1]
        for code in ("a = a + b", "x = x + y", "x = y + y")
    )
    assert first == renamed != other


@given(st.lists(st.lists(st.integers(0, 12), max_size=10), min_size=2, max_size=70))
def test_cosines_equal_their_definition(documents):
    matrix, _ = count_matrix(np.array(document, np.uint64) for document in documents)
    found = Cosines(matrix).between(slice(0, 1), slice(1, None))[0]
    expected = [cosine(Counter(documents[0]), Counter(other)) for other in documents[1:]]
    assert found == pytest.approx(expected, abs=1e-5)


@given(broken_code, broken_code, st.sampled_from(["c", "java"]))
def test_any_text_is_measured_the_same_in_either_order(a, b, language):
    files = [parse(a, language), parse(b, "c")]
    values = measured(files).features
    assert ((values >= 0) & (values <= 1)).all()
    assert measured(files[::-1]).features == pytest.approx(values, abs=1e-5)
    assert all(
        1 <= m.a_lines[0] <= m.a_lines[1] <= a.count("\n") + 1 for m in find_matches(files[0], files[0])
    )


@given(st.lists(st.integers(1, 60), min_size=1, max_size=5), st.integers(1, 3))
def test_coverage_counts_the_tokens_of_long_stretches_once_in_any_order(lengths, repeats):
    stretches = [[1000 * n + i for i in range(length)] for n, length in enumerate(lengths)]

    def shape(parts, gap):
        codes = np.array([code for n, part in enumerate(parts) for code in (*part, gap + n)], np.uint64)
        return Shape(np.arange(len(codes)), codes, codes, np.zeros_like(codes))

    a, b = shape(stretches, 10**6), shape(stretches[::-1] * repeats, 10**7)
    coverage = Coverage([a, b])
    tokens = coverage.between(slice(0, 1), slice(1, 2))[0, 0] * coverage._sizes.sum() / 2
    weight = 1 - 2 / 12
    assert tokens == pytest.approx(weight * sum(length for length in lengths if length >= RUN), abs=0.01)


def test_blocks_cover_each_pair_once(programs, monkeypatch):
    files = [parse(file.text, file.language) for file in programs.values()]
    whole = measured(files)
    monkeypatch.setattr(pairs, "_BLOCK_PAIRS", 7 * len(files))
    in_blocks = measured(files)
    assert in_blocks.files.tolist() == np.transpose(np.triu_indices(len(files), 1)).tolist()
    assert in_blocks.features == pytest.approx(whole.features, abs=1e-5)


def test_matches_follow_functions_that_changed_places():
    first = "int f(int a) {\n  return a * a + 17 - a / 3;\n}\n"
    second = "void g(char *s) {\n  while (*s) s[0] ^= 32, s++;\n}\n"
    found = find_matches(parse(first + second, "c"), parse("// é\n" + second + first.replace("a", "zz"), "c"))
    assert found == [LineMatch((1, 2), (5, 6), 16), LineMatch((4, 5), (2, 3), 21)]


def test_text_that_would_take_hours_to_parse_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(syntax, "PARSE_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"odd\.c is too garbled"):
        parse("/* " * 300_000, "c", "odd.c")


def test_endless_type_arguments_are_refused_before_parsing():
    with pytest.raises(InputError, match="unclosed '<'"):
        parse("a<" * 1000, "java")
    assert parse("/** " + "a<br> b<i>c</i> " * 1000 + "*/ class A {}", "java").nodes["class_declaration"] == 1


def test_letters_of_several_bytes_survive_the_edges_of_chunks():
    name = "é字" * 1000
    assert parse(f"class {name} {{}}", "java").tokens == ["class", name, "{", "}"]


def test_deep_nesting_is_parsed():
    assert parse("int x = " + "(" * 5000 + "1" + ")" * 5000 + ";", "c").depth > 5000
