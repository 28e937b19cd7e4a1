from dataclasses import replace

import jiwer
import pytest

from speechplag import Detector, Response
from speechplag.asr import AsrSettings
from speechplag.cohort.cohort import Cohort
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.listening import listen
from speechplag.text import normalize
from tests.answers import BAKERY, HONEST, LIGHTHOUSE, PROMPT, honest_answers, misheard, reciters, words_of


def compared(responses, items=None):
    detector = Detector(None, items=items)
    cohort = Cohort(items=detector.items, background=detector.fit_background(responses))
    cohort.update(responses)
    return cohort


def members(cohort):
    return sorted(sorted(member.id for member in cluster.members) for cluster in cohort.clusters)


def ids(responses):
    return sorted(response.id for response in responses)


def fetching(responses):
    by_id = {response.id: response for response in responses}
    return lambda names: [by_id[name] for name in names]


def opening_with(text, responses):
    return [replace(response, transcript=f"{text} {response.text}") for response in responses]


def test_a_copying_pair_in_a_class_with_passages_in_both():
    pair = reciters(LIGHTHOUSE, 2)
    cohort = compared(pair + honest_answers(28))
    assert members(cohort) == [["r0", "r1"]]
    [cluster], texts = cohort.clusters, {response.id: response.text for response in pair}
    for member in cluster.members:
        for passage in member.shared:
            assert passage.source != member.id
            assert texts[member.id][passage.start : passage.end] == passage.text
            assert texts[passage.source][passage.source_start : passage.source_end] == passage.source_text
        for passage in member.common:
            assert cluster.text[passage.source_start : passage.source_end] == passage.source_text


def test_the_text_is_rebuilt_better_than_any_member_has_it():
    parts = [(0, 60), (0, 70), (20, 99), (30, 99), (0, 99), (10, 80), (0, 50), (40, 99), (0, 99)]
    batch = [
        Response(f"r{i}", transcript=f"{own.text[:60]} {misheard(words_of(LIGHTHOUSE, *part), 0.2, i)}")
        for i, (part, own) in enumerate(zip(parts, honest_answers(9, seed=3), strict=True))
    ]
    [cluster] = compared(batch + honest_answers(30)).clusters
    assert len(cluster.members) == 9
    assert jiwer.wer(normalize(LIGHTHOUSE), cluster.text) <= 0.05


def test_the_rebuilt_text_of_a_pair_leaves_out_their_own_words():
    own = honest_answers(2)
    pair = [replace(r, transcript=f"{r.text} {words_of(BAKERY, 0, 60)} {r.text[::-1]}") for r in own]
    [cluster] = compared(pair).clusters
    assert jiwer.wer(normalize(words_of(BAKERY, 0, 60)), cluster.text) <= 0.05


def test_someone_who_recites_two_texts_does_not_join_their_clusters():
    one, other = reciters(LIGHTHOUSE, 5, name="a"), reciters(BAKERY, 5, name="b")
    both = Response("both", transcript=f"{LIGHTHOUSE} {BAKERY}")
    found = members(compared([*one, *other, both, *honest_answers(30)]))
    assert [[name for name in cluster if name != "both"] for cluster in found] == [ids(one), ids(other)]
    assert sum("both" in cluster for cluster in found) == 1


def test_hundreds_of_reciters_are_one_cluster():
    crowd = reciters(BAKERY, 250, rate=0.25)
    assert members(compared(crowd + honest_answers(250))) == [ids(crowd)]


@pytest.mark.parametrize("place", [0, 15, 35])
def test_a_passage_anywhere_in_two_long_responses_links_them(place):
    pair = []
    for seed in range(2):
        parts = [response.text for response in honest_answers(35, seed=seed)]
        pair.append(Response(f"r{seed}", transcript=" ".join([*parts[:place], LIGHTHOUSE, *parts[place:]])))
    [cluster] = compared(pair).clusters
    assert normalize(LIGHTHOUSE) in cluster.text


def test_many_retakes_do_not_hide_another_speaker():
    batch = [
        replace(r, speaker=f"p{i % 2}", transcript=f"{r.text} {HONEST if i % 2 else BAKERY}")
        for i, r in enumerate(reciters(LIGHTHOUSE, 40))
    ]
    assert members(compared(batch)) == [ids(batch)]


def test_retakes_link_nobody():
    retakes = [replace(response, speaker="p1") for response in reciters(LIGHTHOUSE, 4)]
    assert members(compared(retakes + honest_answers(10))) == []


def test_given_task_text_links_nobody():
    batch = opening_with(BAKERY, honest_answers(3))
    assert members(compared(batch)) == [ids(batch)]
    cohort = compared(batch, items={"q1": BAKERY})
    assert (cohort.clusters, cohort.task_texts) == ((), ())


def test_loops_link_nobody():
    looped = [
        replace(r, transcript=r.text + " the rusty spiral staircase again" * 30) for r in honest_answers(5)
    ]
    assert members(compared(looped)) == []


@pytest.mark.parametrize(("quoting", "others"), [(12, 28), (5, 3)])
def test_a_short_passage_that_many_say_is_reported_once_as_task_text(quoting, others):
    cohort = compared(opening_with(PROMPT, honest_answers(quoting)) + honest_answers(others, seed=1))
    assert cohort.clusters == ()
    assert [(t.item, t.text, t.speakers) for t in cohort.task_texts] == [("q1", PROMPT.rstrip("."), quoting)]


def test_adding_later_finds_what_one_batch_finds_and_keeps_names():
    first, later = reciters(LIGHTHOUSE, 3, name="a"), reciters(LIGHTHOUSE, 2, name="b", rate=0.4)
    pair, honest = reciters(BAKERY, 2, name="c"), honest_answers(30)
    everyone = first + later + pair + honest
    cohort = Cohort()
    cohort.update(first + pair[:1] + honest)
    [before] = cohort.clusters
    cohort = Cohort(state=cohort.to_bytes())
    cohort.update(later + pair[1:], fetch=fetching(everyone))
    assert members(cohort) == [ids(first + later), ids(pair)] == members(compared(everyone))
    assert cohort.clusters[0].id == before.id != cohort.clusters[1].id


def test_an_unrelated_newcomer_reads_few_old_responses():
    old, asked = reciters(LIGHTHOUSE, 5) + honest_answers(200), []
    cohort = Cohort()
    cohort.update(old)
    cohort.update(
        [Response("new", transcript=HONEST, item="q1")], fetch=lambda n: asked.extend(n) or fetching(old)(n)
    )
    assert len(asked) < 5
    assert members(cohort) == [ids(old[:5])]


def test_removing_a_speaker_leaves_no_trace_of_them():
    batch = [
        *reciters(LIGHTHOUSE, 2),
        Response("secret-id", transcript=LIGHTHOUSE.replace("ginger", "zanzibar")),
    ]
    cohort = compared(batch)
    assert b"secret-id" in cohort.to_bytes() and "zanzibar" in repr(cohort.clusters)
    cohort.update([], removed=["secret-id", "never-known"], fetch=fetching(batch[:2]))
    assert members(cohort) == [["r0", "r1"]]
    assert b"zanzibar" not in cohort.to_bytes() and "zanzibar" not in repr(cohort.clusters)
    assert b"secret-id" not in cohort.to_bytes()
    cohort.update([], removed=["r1"], fetch=fetching(batch[:1]))
    assert b"lighthouse" not in cohort.to_bytes()


def test_past_sittings_are_matched_against_but_not_among_themselves():
    past, now = (
        reciters(LIGHTHOUSE, 1, name="old") + reciters(BAKERY, 3, name="gone"),
        reciters(LIGHTHOUSE, 1),
    )
    cohort = Cohort()
    cohort.update(now)
    cohort.update([], earlier=past, fetch=fetching(past + now))
    assert members(cohort) == [["old0", "r0"]]


def test_twelve_real_speakers_form_one_cluster_with_their_paragraph(shared):
    tables = [shared / "data" / name / "responses.csv" for name in ("recited_audio", "learner_audio")]
    recited, learners = (read_responses([table], unpack_to=None).responses for table in tables)
    learners = sorted(learners, key=lambda response: response.audio)[:4]
    cohort = compared(sorted(listen(recited + learners, AsrSettings()), key=lambda response: response.id))
    assert members(cohort) == [ids(recited)]
    [paragraph] = read_sources(shared / "data" / "recited_audio" / "sources.csv")
    assert jiwer.wer(normalize(paragraph.text), cohort.clusters[0].text) <= 0.05
    passage = cohort.clusters[0].members[0].shared[0]
    assert passage.start_time < passage.end_time
    assert passage.source_start_time < passage.source_end_time
