import json

import pytest

from speechplag.code import CodeFile, ReuseModel, compare, train_reuse
from speechplag.errors import InputError, ModelError
from speechplag.io.shipped import shipped


def marked(code, **options):
    return {frozenset((pair.a, pair.b)) for pair in compare(code, **options) if pair.reused}


def test_every_disguised_copy_is_marked_even_with_no_other_file_to_go_by(programs, disguise):
    for file in programs.values():
        assert marked([file, disguise(file, "copy/" + file.id)]), file.id


def test_separate_solutions_to_one_task_are_not_marked_even_alone(programs, separate):
    for file in separate:
        others = [other for other in programs.values() if other.id.split("/")[0] == file.id.split("/")[0]]
        assert not any(marked([file, other]) for other in others if other is not file), file.id


def test_translations_rank_first_and_have_lines_to_show(exercises):
    comparison = compare(exercises)
    pairs = list(comparison)
    assert len(pairs) == comparison.compared == 30 * 29 // 2
    assert [pair.score for pair in pairs] == sorted((pair.score for pair in pairs), reverse=True)
    reused = [pair for pair in pairs if pair.reused]
    assert len(reused) == comparison.reused >= 9
    for pair in reused:
        assert pair.a.split("/")[0] == pair.b.split("/")[0] and "separate" not in (pair.a + pair.b).lower()
        assert comparison.matches(pair)


def test_a_solution_copied_by_a_third_of_the_class_is_still_marked(programs, disguise):
    original = programs["queue/Original.java"]
    others = [file for name, file in programs.items() if "trans" not in name.lower() and "queue" not in name]
    ring = [disguise(original, f"ring{seed}.java", seed) for seed in range(9)]
    assert marked(others + ring) == {frozenset((a.id, b.id)) for a in ring for b in ring if a is not b}


@pytest.fixture
def given(programs):
    return CodeFile(
        "given.c", "".join(file.text for name, file in programs.items() if name.endswith("original.c"))
    )


def test_starter_code_is_left_out_of_scores_and_matches(programs, given):
    own = [programs[name].text for name in ("cipher/separate.c", "life/separate.c", "life/separate.c")]
    files = [CodeFile(f"{n}.c", given.text.replace("    ", "\t" * n) + text) for n, text in enumerate(own)]
    assert len(marked(files)) == 3
    comparison = compare(files, starter=[given])
    (pair,) = (pair for pair in comparison if pair.reused)
    assert (pair.a, pair.b) == ("1.c", "2.c")
    assert min(match.a_lines[0] for match in comparison.matches(pair)) > given.text.count("\n")


def test_code_that_a_whole_class_shares_is_discounted_unasked(programs, given):
    start = given.text[: len(given.text) // 2].rpartition("\n}")[0] + "\n}\n"
    own = [file for name, file in programs.items() if "trans" not in name.lower() and "original" not in name]
    assert not marked([CodeFile(file.id, start + file.text) for file in own])


def test_a_shared_licence_header_is_not_reuse(programs):
    header = "/* " + " ".join(f"clause{n * 7919}" for n in range(2000)) + " */\n"
    files = [CodeFile(name, header + programs[name].text) for name in ("bank/original.c", "queue/separate.c")]
    (pair,) = compare(files)
    assert pair.features["wording"] > 0.8 and not pair.reused


@pytest.mark.parametrize("text", ["", "\n", "// to do", "class A {}"])
def test_identical_files_with_next_to_no_code_are_not_marked(text):
    assert not marked([CodeFile("a.java", text), CodeFile("b.java", text)])


def test_a_copy_with_syntax_errors_is_marked(programs):
    file = programs["bank/Translated.java"]
    broken = file.text.replace(";", "", 4).replace("}", "", 2).replace("class", "clas") + "((("
    assert marked([file, CodeFile("Broken.java", broken)])


def test_top_keeps_the_highest_and_counts_all(exercises):
    everything, three = compare(exercises), compare(exercises, top=3)
    assert list(three) == list(everything)[:3]
    assert (three.compared, three.reused) == (everything.compared, everything.reused)


def test_the_lexical_run_marks_from_three_tenths(exercises):
    pairs = list(compare(exercises, method="lexical"))
    assert {pair.reused for pair in pairs} == {True, False}
    assert all(pair.reused == (pair.score >= 0.3) for pair in pairs)


@pytest.mark.parametrize("method", ["monolingual", "crosslingual"])
def test_the_papers_forests_mark_a_plain_copy(programs, separate, method):
    copy = CodeFile("copy.c", programs["till/separate.c"].text)
    assert marked([*separate, copy], method=method) == {frozenset(("till/separate.c", "copy.c"))}


@pytest.mark.parametrize("method", ["overlap", "crosslingual"])
def test_a_trained_model_is_saved_and_finds_its_pairs(exercises, tmp_path, method):
    model = train_reuse(exercises, exercises / "pairs.csv", method=method)
    model.save(tmp_path / "model")
    assert ReuseModel.load(tmp_path / "model") == model
    found = {pair for pair in marked(exercises, model=model) if sum(n.endswith(".c") for n in pair) == 1}
    known = {frozenset(row.split(",")) for row in (exercises / "pairs.csv").read_text().split()[1:]}
    assert found <= known and len(found) >= 7


def test_training_names_what_is_wrong_with_the_pairs(exercises):
    with pytest.raises(InputError, match=r"'nowhere\.c', which is not among"):
        train_reuse(exercises, [("bank/original.c", "nowhere.c")])
    with pytest.raises(InputError, match="found 0 and"):
        train_reuse(exercises, exercises / "pairs.csv", method="monolingual")


@pytest.mark.parametrize("change", [{"version": 2}, {"features": ["logic"]}, {"features": ["logic", "x"]}])
def test_a_newer_or_damaged_model_is_refused(separate, tmp_path, change):
    (tmp_path / "model").write_text(json.dumps(json.loads(shipped("code_overlap.json").read_text()) | change))
    with pytest.raises(ModelError, match=r"newer|damaged"):
        compare(separate, model=tmp_path / "model")
