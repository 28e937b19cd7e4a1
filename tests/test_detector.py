import csv
import dataclasses
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechplag import Detector, Response, Source, SpeechplagError, Status
from speechplag.records import Heard, Word
from speechplag.text import normalize
from tests.answers import BAKERY, HONEST, LIGHTHOUSE, PROMPT, honest_answers, misheard, reciters, words_of

BANK = {"lighthouse": LIGHTHOUSE, "bakery": BAKERY}


@pytest.fixture(scope="module")
def detector():
    return Detector(BANK)


def test_a_recitation_is_flagged_with_its_evidence(detector):
    result = detector.check_text(misheard(LIGHTHOUSE, 0.28, 0))
    assert (result.status, result.source) == (Status.FLAGGED, "lighthouse")
    assert 0.7 < result.coverage < 0.8
    assert "lighthouse" in result.reason
    assert any("bits" in step for step in result.path)
    assert {"bleu_11", "lsa", "wn_lin", "passage_bits"} <= result.features.keys()
    assert {"speechplag", "bank", "model", "asr"} <= {p.split(":")[0] for p in result.signature.split("|")}
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.score = 0


def test_an_honest_answer_is_clear(detector):
    result = detector.check_text(HONEST)
    assert (result.status, result.source) == (Status.CLEAR, "")
    assert result.score < 0.01


@pytest.mark.parametrize("start", [0, 20, 50])
def test_thirty_five_recited_words_inside_an_honest_answer_are_found(detector, start):
    recited = words_of(LIGHTHOUSE, start, start + 35)
    result = detector.check_text(f"{words_of(HONEST, 0, 30)} {recited} {words_of(HONEST, 30, 99)}")
    assert result.status == Status.FLAGGED
    assert [normalize(passage.text) for passage in result.passages] == [normalize(recited)]


def test_two_sources_are_both_named_with_a_total_coverage(detector):
    result = detector.check_text(f"{words_of(BAKERY, 10, 60)} {words_of(LIGHTHOUSE, 30, 60)}")
    assert [passage.source for passage in result.passages] == ["bakery", "lighthouse"]
    assert result.coverage == 1


@settings(max_examples=60)
@given(
    st.integers(0, 50),
    st.floats(0, 0.3),
    st.integers(),
    st.text(max_size=30),
    st.sampled_from([" ", "\r\n", " — "]),
)
def test_passages_point_at_the_same_words_in_both_texts(detector, start, rate, seed, junk, gap):
    text = (
        f"{junk} {misheard(words_of(BAKERY, start, start + 40), rate, seed).upper().replace(' ', gap)} {junk}"
    )
    passages = detector.check_text(text).passages
    assert passages
    for passage in passages:
        source = BANK[passage.source]
        assert text[passage.start : passage.end] == passage.text
        assert source[passage.source_start : passage.source_end] == passage.source_text
        for start, end, source_start, source_end in passage.matches:
            assert normalize(text[start:end]) == normalize(source[source_start:source_end])
            assert passage.start <= start < end <= passage.end


@pytest.mark.parametrize("typed", [False, True])
def test_passages_have_their_times_in_the_audio(detector, typed):
    spoken = f'{words_of(HONEST, 0, 10)} "{words_of(LIGHTHOUSE, 6, 56)}" goodbye'
    heard = Heard(tuple(Word(word, i, i + 0.5, 1) for i, word in enumerate(spoken.split())))
    transcript = f"um {spoken.lower()}" if typed else None
    [result] = detector.check_many([Response("a", transcript=transcript, heard=heard)])
    assert [(p.start_time, p.end_time) for p in result.passages] == [(10, 59.5)]


@pytest.mark.parametrize("item", ["q1", "", "misspelt"])
def test_task_text_counts_for_nothing_even_misquoted(item):
    quoting = f"{misheard(words_of(LIGHTHOUSE, 0, 70), 0.2, 3)} {HONEST}"
    assert Detector(BANK).check_text(quoting).status == Status.FLAGGED
    excusing = Detector(BANK, items={"q1": words_of(LIGHTHOUSE, 0, 70), "q2": PROMPT})
    result = excusing.check_text(quoting, item=item)
    assert result.status == Status.CLEAR
    assert result.features["passage_bits"] < 10
    assert result.features["bleu_4"] < 5


def test_recitation_after_the_prompt_is_still_flagged_without_the_prompt():
    detector = Detector({"s": f"{PROMPT} {BAKERY}"}, items={"q1": PROMPT})
    result = detector.check_text(f"{PROMPT} {BAKERY}", item="q1")
    assert result.status == Status.FLAGGED
    assert [passage.text for passage in result.passages] == [BAKERY.rstrip(".")]


def test_with_the_prompt_given_a_sources_opening_is_no_longer_excused():
    text = f"{words_of(LIGHTHOUSE, 0, 26)} {HONEST}"
    informed = Detector(BANK, items={"q1": PROMPT}).check_text(text, item="q1")
    assert informed.status == Status.FLAGGED
    assert informed.score > Detector(BANK).check_text(text, item="q1").score


def test_talking_about_the_topic_does_not_hide_a_long_recitation(detector):
    topic = " and ".join(sorted(word for word in LIGHTHOUSE.split() if len(word) > 4))
    assert detector.check_text(f"{words_of(LIGHTHOUSE, 0, 60)} {HONEST} {topic}").status == Status.FLAGGED


def test_spelling_and_punctuation_do_not_change_a_match():
    tail = words_of(BAKERY, 0, 30)
    detector = Detector({"s": f"I don’t like the colour of my 21 neighbours’ cafés. {tail}"})
    plain = detector.check_text(f"i do not like the color of my twenty one neighbors cafes {tail.lower()}")
    same = detector.check_text(detector.sources[0].text)
    assert plain.features == same.features


def test_duplicate_sources_do_not_weaken_a_flag(detector):
    text = misheard(words_of(LIGHTHOUSE, 20, 60), 0.2, 1)
    copies = Detector(BANK | {f"copy{i}": LIGHTHOUSE for i in range(150)})
    assert copies.check_text(text).score == pytest.approx(detector.check_text(text).score)


def test_copies_of_one_source_do_not_hide_another():
    detector = Detector({f"{name}{i}": text for name, text in BANK.items() for i in range(8)})
    result = detector.check_text(f"{LIGHTHOUSE} {words_of(BAKERY, 0, 30)}")
    assert [passage.source for passage in result.passages] == ["lighthouse0", "bakery0"]


def test_a_short_answer_that_is_all_recited_is_flagged(detector):
    assert detector.check_text(words_of(BAKERY, 0, 30)).status == Status.FLAGGED


def test_a_page_of_fifty_answers_works_as_fifty_files():
    answers = [response.text for response in honest_answers(49)]
    answers.insert(31, LIGHTHOUSE)
    files, page = Detector(dict(enumerate(answers))), Detector({"page": "\n\n".join(answers)})
    for text in (misheard(LIGHTHOUSE, 0.3, 4), f"{words_of(LIGHTHOUSE, 10, 45)} {HONEST}"):
        assert page.check_text(text).status == Status.FLAGGED
        assert page.check_text(text).score == pytest.approx(files.check_text(text).score, abs=0.01)


def test_a_long_copy_of_a_long_source_is_one_match():
    source = " ".join(response.text for response in honest_answers(12))
    result = Detector({"long": source}).check_text(words_of(source, 100, 600))
    assert len(result.passages) == 1
    assert result.features["matched_words"] >= 495


@pytest.mark.parametrize("length", [35, 99])
def test_a_text_that_a_third_of_a_class_recites_is_not_common_phrasing(detector, length):
    batch = reciters(words_of(LIGHTHOUSE, 0, length), 30) + honest_answers(70)
    results = detector.check_many(batch)
    assert "background:prior" not in results[0].signature
    assert [result.status for result in results] == [Status.FLAGGED] * 30 + [Status.CLEAR] * 70


@pytest.mark.parametrize(("length", "flagged"), [(28, 2), (50, 32)])
def test_a_crowd_that_says_a_sources_opening_is_excused_only_for_a_prompts_length(length, flagged):
    prompt = words_of(LIGHTHOUSE, 0, length)
    readers = [
        dataclasses.replace(response, transcript=f"{misheard(prompt, 0.1, response.id)} {response.text}")
        for response in honest_answers(30, seed=1)
    ]
    batch = reciters(f"{prompt} {BAKERY}", 2) + readers + honest_answers(68)
    results = Detector({"s": f"{prompt} {BAKERY}"}).check_many(batch)
    assert [result.status == Status.FLAGGED for result in results] == [i < flagged for i in range(100)]


def test_a_background_fitted_before_the_source_was_known_does_not_hide_it():
    batch = reciters(LIGHTHOUSE, 30) + honest_answers(70)
    results = Detector(BANK).check_many(batch[:30], background=Detector(None).fit_background(batch))
    assert all(result.status == Status.FLAGGED for result in results)


def test_a_source_made_from_ones_own_words_alone_flags_only_others():
    detector = Detector(
        [Source("own", LIGHTHOUSE, speakers=("p1",)), Source("bakery", BAKERY)], scripted=False
    )
    author, other = (Response(name, transcript=LIGHTHOUSE, speaker=name) for name in ("p1", "p2"))
    assert [r.status for r in detector.check_many([author, other])] == [Status.CLEAR, Status.FLAGGED]


def test_looped_and_invented_text_flags_nobody():
    outro = "Thank you so much for watching. Please like and subscribe to my channel, and hit the bell icon. "
    outro += "I'll see you in the next video. Subtitles by the Amara.org community"
    detector = Detector(BANK | {"video": f"{words_of(BAKERY, 0, 20)} {outro}"})
    assert detector.check_text(f"{HONEST} {outro}").status == Status.CLEAR
    assert detector.check_text(outro).status == Status.UNSCORABLE
    assert detector.check_text(HONEST + " its rusty spiral staircase" * 40).status == Status.CLEAR


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "too few words"),
        ("yes um thank you", "too few words"),
        ("La technologie a un impact important sur la société, par exemple la communication", "English"),
        (
            "Me gusta mucho ir a la playa con mi familia porque podemos nadar y comer juntos los domingos",
            "English",
        ),
        (
            "Ich wohne seit drei Jahren in einer kleinen Stadt und fahre jeden Morgen mit dem Zug zur Arbeit",
            "English",
        ),
        (
            "Je pense que les étudiants doivent voyager parce que cela leur permet de découvrir le monde",
            "English",
        ),
    ],
)
def test_what_cannot_be_assessed_is_never_clear(detector, text, reason):
    result = detector.check_text(text)
    assert (result.status, result.score) == (Status.UNSCORABLE, None)
    assert reason in result.reason


def test_with_no_sources_there_is_nothing_to_compare():
    assert Detector(None).check_text(HONEST).status == Status.UNSCORABLE


def test_labels_and_groups_do_not_reach_the_detector(detector):
    plain = Response("a", transcript=BAKERY)
    marked = dataclasses.replace(plain, label=0, group="low", extra={"kind": "honest"})
    assert detector.check_many([plain]) == detector.check_many([marked])


def test_files_and_folders_are_checked(detector, tmp_path):
    (tmp_path / "007.txt").write_text(BAKERY)
    (tmp_path / "broken.wav").write_text("not audio")
    assert (detector.check(tmp_path / "007.txt").id, detector.check(tmp_path / "007.txt").source) == (
        "007",
        "bakery",
    )
    assert {r.id: r.status for r in detector.check_many([tmp_path])} == {"007": "flagged", "broken": "error"}


@pytest.mark.parametrize(
    "sources", ["missing.csv", [BAKERY], {"empty": " ... "}, [Source("a", "x"), Source("a", "y")]]
)
def test_an_unusable_bank_is_refused(sources):
    with pytest.raises(SpeechplagError):
        Detector(sources).check_text(HONEST)


def test_transcripts_load_neither_torch_nor_whisper():
    program = (
        f"import sys, speechplag; speechplag.Detector({BANK!r}).check_text({BAKERY!r}); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert {"torch", "whisper", "openvino", "librosa"} & set(loaded.split()) == set()


def test_real_peoples_short_answers(shared):
    folder = shared / "data" / "short_answers"
    with (folder / "labels.csv").open() as file:
        copied = {row["id"] for row in csv.DictReader(file) if row["label"] == "1"}
    results = Detector(folder / "sources").check_many([folder / "answers"])
    flagged = {result.id for result in results if result.status == Status.FLAGGED}
    assert flagged <= copied
    assert len(copied - flagged) <= 3


def test_real_recitations_are_flagged_and_real_learners_are_not(shared):
    data = shared / "data"
    stella = Detector(data / "recited_audio" / "sources.csv")
    crowded = Detector([*stella.sources, *Detector(data / "exam" / "sources.csv").sources])
    tables = [data / "recited_audio" / "responses.csv", *sorted(data.glob("learner_audio/*.flac"))[:4]]
    expected = [("flagged", "stella")] * 12 + [("clear", "")] * 4
    for detector in (stella, crowded):
        for refine in (True, False):
            assert [(r.status, r.source) for r in detector.check_many(tables, refine=refine)] == expected
    passage = stella.check(data / "recited_audio" / "akan1.mp3").passages[0]
    assert 0 <= passage.start_time < 5 < 15 < passage.end_time
