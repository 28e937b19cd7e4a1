"""What real candidates do that is not recitation: retelling, taught frames, and having company."""

import csv
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechplag import Detector, Response, Source, Status, run
from speechplag.evaluation.sharing import find_clusters
from speechplag.io.banks import read_items
from speechplag.io.responses import read_responses
from speechplag.records import Heard, Item, ItemKind, Word
from speechplag.text import normalize
from tests.answers import BAKERY, HONEST, LIGHTHOUSE, PROMPT, honest_answers, misheard, reciters, words_of

BANK = {"lighthouse": LIGHTHOUSE, "bakery": BAKERY}


@pytest.fixture(scope="module")
def detector():
    return Detector(BANK, scripted=False)


def queued(responses, bank, items=None):
    results = Detector(bank, items=items, scripted=False).check_many(responses)
    clusters = find_clusters(responses, items or {})
    flagged = {result.id for result in results if result.status == Status.FLAGGED}
    return flagged | {member.id for cluster in clusters for member in cluster.members}


@pytest.mark.parametrize(
    "layout",
    [
        "Examiner: {}\nCandidate: {}",
        "INTERVIEWER: {} STUDENT: {}",
        "[Teacher] {}\r\n[Pupil] {}",
        "**Assessor (00:03):** {}\n\n**Test taker (00:41):** {}",
        "Examiner\n{}\n\nCandidate\n{}",
        "Speaker 1: {} What do you think?\nSpeaker 2: {}",
    ],
)
def test_only_the_candidates_turns_count(detector, layout):
    honest = detector.check_text(layout.format(LIGHTHOUSE, HONEST))
    assert (honest.status, honest.passages) == (Status.CLEAR, ())
    assert "another voice" in honest.reason
    reciting = detector.check_text(layout.format(LIGHTHOUSE, BAKERY))
    assert [(p.source, p.text) for p in reciting.passages] == [("bakery", BAKERY.rstrip("."))]
    assert (reciting.status, reciting.coverage) == (Status.FLAGGED, 1)


def test_saying_a_role_does_not_hide_a_recitation(detector):
    assert detector.check_text(f"{HONEST} Teacher: {LIGHTHOUSE}").status == Status.FLAGGED


@pytest.mark.parametrize(("other_voice", "status"), [(True, Status.CLEAR), (False, Status.FLAGGED)])
def test_words_in_another_voice_do_not_count(detector, other_voice, status):
    said = [(word, False) for word in HONEST.split()] + [(word, other_voice) for word in BAKERY.split()]
    words = tuple(Word(word, i, i + 0.5, 1, other_voice=other) for i, (word, other) in enumerate(said))
    [result] = detector.check_many([Response("a", heard=Heard(words))])
    assert result.status == status
    assert [result.transcript[start:end] for start, end in result.other_voices] == [BAKERY] * other_voice


@pytest.mark.parametrize(
    ("given_under", "answered", "status"),
    [
        ("Read", "read", Status.CLEAR),
        ("read", "unknown", Status.CLEAR),
        ("*", "opinion", Status.CLEAR),
        ("read", "opinion", Status.FLAGGED),
    ],
)
def test_an_items_text_is_excused_only_where_it_may_be_the_task(given_under, answered, status):
    detector = Detector(BANK, items={given_under: LIGHTHOUSE, "opinion": PROMPT}, scripted=False)
    assert detector.check_text(f"{HONEST} {LIGHTHOUSE}", item=answered).status == status


def test_an_answer_that_only_repeats_the_prompt_is_not_cleared():
    detector = Detector(BANK, items={"q1": PROMPT})
    result = detector.check_text(f"Okay. {PROMPT} Yes, {misheard(PROMPT, 0.1, 1)}", item="q1")
    assert result.status == Status.UNSCORABLE and "repeats the task's prompt" in result.reason
    assert detector.check_text(f"{PROMPT} {HONEST}", item="q1").status == Status.CLEAR


def test_an_item_that_is_read_aloud_is_not_assessed():
    result = Detector(BANK, items={"q1": Item(kind=ItemKind.READ)}).check_text(BAKERY, item="q1")
    assert result.status == Status.UNSCORABLE and "read aloud" in result.reason


@settings(max_examples=25)
@given(st.integers(5, 9), st.integers(2, 5), st.integers())
def test_coverage_is_the_share_of_words_that_agree(detector, kept, filled, seed):
    draw, words, fillings = random.Random(seed), BAKERY.split(), ["zebra", "violin", "tractor", "igloo"]
    pieces = [words[at : at + kept] + draw.sample(fillings * 2, filled) for at in range(0, 80, kept)]
    said = [word for piece in pieces for word in piece]
    result = detector.check_text(" ".join(said))
    agreeing = sum(len(passage.matches) for passage in result.passages)
    assert 40 < agreeing <= sum(word not in fillings for word in said)
    assert result.coverage == pytest.approx(agreeing / len(said), abs=0.03)
    assert f"({result.coverage:.0%})" in result.reason


def test_a_taught_frame_is_not_a_source():
    frame = (
        "According to the announcement, the university plans to {}. The woman disagrees with this plan "
        "for two reasons. First, she says that {}. Second, she points out that {}. That is why she "
        "disagrees with the plan."
    )
    source = frame.format("close its gym", "athletes train nightly", "private clubs charge a fortune")
    answer = frame.format("raise the rent", "her job pays little", "the rooms are old and cold")
    detector = Detector({"model answer": source}, scripted=False)
    assert detector.check_text(answer).status == Status.CLEAR
    assert detector.check_text(source).status == Status.FLAGGED


@settings(max_examples=15)
@given(st.integers(2, 5), st.floats(0.05, 0.3), st.integers(0, 999))
def test_a_rebuilt_text_holds_only_words_that_two_said(count, rate, seed):
    members = [
        replace(response, transcript=f"{response.text} {ending}")
        for response, ending in zip(
            reciters(LIGHTHOUSE, count, rate=rate, name=f"s{seed}-"),
            ["purple zebra", "broken violin", "muddy tractor", "melting igloo", "salty pretzel"],
            strict=False,
        )
    ]
    [cluster] = find_clusters(members + honest_answers(20), {})
    for word in normalize(cluster.text).split():
        assert sum(word in normalize(member.text).split() for member in members) >= 2


def test_a_word_that_several_mishear_at_either_end_is_rebuilt_once():
    words = normalize(BAKERY).split()[1:]
    versions = [words] * 7 + [["parson", *words[1:-1], "sundaes"]] * 3
    members = [Response(f"r{i}", transcript=" ".join(said), item="q1") for i, said in enumerate(versions)]
    [cluster] = find_clusters(members + honest_answers(30), {})
    assert normalize(cluster.text).split() == words


@pytest.mark.parametrize(
    ("length", "opens", "is_topic", "linked"),
    [(35, True, False, False), (35, False, True, False), (35, False, False, True), (70, True, True, True)],
)
def test_two_who_share_a_prompts_length_are_linked_unless_it_is_like_a_prompt(
    length, opens, is_topic, linked
):
    passage, draw = words_of(LIGHTHOUSE, 0, length), random.Random(0)
    pair = [
        replace(r, transcript=f"{passage} {r.text}" if opens else f"{r.text} {passage}")
        for r in honest_answers(2, seed=1)
    ]
    others = [
        replace(r, transcript=" ".join([*draw.sample(passage.split(), 8 * is_topic), r.text]))
        for r in honest_answers(60)
    ]
    assert bool(find_clusters(pair + others, {})) == linked


def test_the_papers_model_reads_only_the_papers_features():
    detector = Detector(BANK, "paper", scripted=False)
    assert all(name.startswith(("bleu_", "lsa", "wn_")) for name in detector.model.features)
    assert not any("aligned" in name for name in detector.model.features)
    assert detector.check_text(misheard(BAKERY, 0.15, 0)).status == Status.FLAGGED
    assert detector.check_text(HONEST).status == Status.CLEAR


def test_the_default_models_similarities_do_not_rise_with_the_bank(detector):
    assert {"lsa_aligned"} < {name for name in detector.model.features if "aligned" in name}
    crowded = Detector(BANK | {r.id: r.text for r in honest_answers(100)}, scripted=False)
    text = f"{words_of(BAKERY, 0, 50)} {HONEST}"
    small, large = detector.check_text(text).features, crowded.check_text(text).features
    for name in small:
        if "aligned" in name and name.startswith(("bleu", "wn")):
            assert large[name] == pytest.approx(small[name])


@pytest.fixture(scope="module")
def retellings(shared):
    """The answers to one story, a bank of its five longest retellings, and the stories."""
    folder = shared / "data" / "retellings"
    told = read_responses([folder / "responses.csv"], unpack_to=None).responses
    told = sorted((r for r in told if r.item == told[0].item), key=lambda r: -len(r.text))
    return told[5:], [Source(r.id, r.text) for r in told[:5]], read_items(folder / "items.csv")


def test_people_who_retell_one_story_are_not_queued(retellings):
    told, bank, stories = retellings
    assert len(queued(told, bank)) <= 0.03 * len(told)
    assert not queued(told[::7][:12], bank, stories)


@pytest.mark.parametrize("is_in_bank", [True, False])
def test_a_script_that_many_recite_among_retellers_is_found(retellings, is_in_bank):
    told, bank, _ = retellings
    script = reciters(words_of(bank[0].text, 0, 150), 20, item=told[0].item)
    found = queued(script + told, bank if is_in_bank else bank[1:])
    assert {response.id for response in script} <= found and len(found) <= 20 + 3


def test_a_text_that_four_recite_whole_is_no_task_text(tmp_path):
    table = tmp_path / "r.csv"
    with table.open("w", newline="") as file:
        rows = reciters(words_of(LIGHTHOUSE, 0, 69), 4, rate=0.2) + honest_answers(2)
        csv.writer(file).writerows([("id", "item", "transcript"), *((r.id, r.item, r.text) for r in rows)])
    summary = run.score(tmp_path / "run", [table])
    assert not summary.task_texts and summary.counts[Status.SHARED] == 4


@pytest.mark.parametrize(
    ("case", "most_honest"),
    [("summary_task", 1), ("chart", 0), ("interview", 0), ("other_item", 0), ("template_slots", 0)],
)
def test_the_collected_cases(shared, case, most_honest):
    folder = shared / "cases" / case
    responses = read_responses([folder / "r.csv"], unpack_to=None).responses
    bank, items = folder / "bank.csv", folder / "items.csv"
    found = queued(responses, bank if bank.exists() else None, read_items(items) if items.exists() else None)
    honest = {response.id for response in responses if response.extra["kind"].startswith("honest")}
    assert len(found & honest) <= most_honest
    assert {response.id for response in responses} - honest <= found
