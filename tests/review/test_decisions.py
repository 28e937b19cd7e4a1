import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from speechplag import run
from speechplag.classifier import load_model
from speechplag.cli import main
from speechplag.io.bank_editing import remove_source
from speechplag.io.responses import read_responses
from speechplag.records import Response
from speechplag.run.store import figures
from speechplag.run.store.accounts import OWNER, Role
from speechplag.run.store.decisions import Standing, Verdict, decide, decisions_on, standing_of
from speechplag.run.store.evidence import evidence_of
from tests.review.exam import (
    CLUSTERED,
    PAIRED,
    RECITED,
    ROWS,
    SAMPLES,
    SPOKEN,
    TO_REVIEW,
    TYPED,
    hidden_fields,
    number_in,
    table,
)


def work_through(rater):
    decided, number = [], rater.take_next()
    while number:
        decided.append(number)
        number = number_in(rater.decide(number, "plagiarized"))
    return decided


@pytest.mark.parametrize("ratings", [1, 2])
def test_raters_at_once_rate_each_response_as_often_as_the_rules_say(site, ratings):
    if ratings == 2:
        site.owner().submit("/rules", double_rating="on")
    with ThreadPoolExecutor(5) as pool:
        shares = list(pool.map(work_through, [site.signed_in(f"rater {n}") for n in range(5)]))
    assert Counter(number for share in shares for number in share) == dict.fromkeys(TO_REVIEW, ratings)
    assert all(len(set(share)) == len(share) for share in shares)
    assert site.store.value("SELECT count(*) FROM decisions") == ratings * len(TO_REVIEW)


def test_an_open_response_is_held_until_its_rater_moves_on_or_time_passes(site):
    first, second = site.signed_in("first"), site.signed_in("second")
    order = first.listed()
    first.get(f"/responses/{order[0]}")
    assert second.take_next() == order[1]
    assert "first also has this response open" in second.get(f"/responses/{order[0]}").text
    assert number_in(first.submit("/next", after=order[0])) == order[2]
    assert second.take_next() == order[0]
    site.store.db.execute("UPDATE claims SET expires = 0")
    assert first.take_next() == order[0]


def test_a_supervisor_gets_rated_responses_first_and_has_the_last_word(site):
    first, second, supervisor = site.signed_in("a"), site.signed_in("b"), site.signed_in("s", Role.SUPERVISOR)
    last = first.listed()[-1]
    first.decide(last, "plagiarized", "a private opinion")
    assert "a private opinion" not in second.get(f"/responses/{last}").text
    assert "Plagiarized" not in second.get("/").text
    second.decide(last, "not_plagiarized")
    assert standing_of(site.store, last) == Standing(2, False, "disputed", False)
    assert supervisor.listed(decided="rated") == [last]
    assert supervisor.take_next() == last
    assert "a private opinion" in supervisor.get(f"/responses/{last}").text

    supervisor.decide(last, "not_plagiarized")
    second.decide(last, "plagiarized")
    assert standing_of(site.store, last) == Standing(2, True, "not_plagiarized", True)
    assert supervisor.listed(decided="final") == [last]
    supervisor.decide(last, "unsure")
    assert not standing_of(site.store, last).final


def test_a_form_sent_twice_counts_once_but_a_changed_mind_is_added(site):
    rater = site.signed_in("rater")
    form = hidden_fields(rater.get(f"/responses/{TYPED}"))
    for verdict in ("plagiarized", "plagiarized", "unsure", "plagiarized"):
        rater.decide(TYPED, verdict, form=form)
    decisions = decisions_on(site.store, TYPED)
    assert [decision.verdict for decision in decisions] == ["plagiarized", "unsure", "plagiarized"]
    assert decisions[0].signature == site.store.entry(ROWS[TYPED - 1][0]).result.signature


def test_the_store_refuses_to_change_a_decision(site):
    site.owner().decide(TYPED, "plagiarized", "a note")
    for change in (
        "UPDATE decisions SET verdict = ''",
        "UPDATE decisions SET note = 'x'",
        "DELETE FROM decisions",
    ):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            site.store.db.execute(change)


def test_decisions_survive_scoring_again_and_say_when_the_evidence_has_changed(site):
    owner = site.owner()
    owner.decide(RECITED, "plagiarized")
    owner.decide(TYPED, "plagiarized")
    stale = hidden_fields(owner.get(f"/responses/{TYPED}"))
    remove_source(site.folder / "sources.csv", "studying-together")
    run.score(site.folder)
    assert standing_of(site.store, TYPED) == Standing(0, True, "plagiarized", True)
    assert "On earlier evidence" in owner.get(f"/responses/{TYPED}").text
    appeal = owner.get(f"/responses/{TYPED}/appeal.html").text
    assert re.search("the source's <q>[^<]*two heads are better than one", appeal)
    assert "On earlier evidence" not in owner.get(f"/responses/{RECITED}").text

    refused = owner.decide(TYPED, "not_plagiarized", "my long note", form=stale)
    assert refused.status_code == 409
    assert "my long note</textarea>" in refused.text
    assert len(decisions_on(site.store, TYPED)) == 1


def test_another_answer_under_the_same_id_is_not_judged_by_the_old_decision(site):
    owner = site.owner()
    for number in (RECITED, TYPED):
        owner.decide(number, "plagiarized")
    recited, typed = site.store.responses([ROWS[RECITED - 1][0], ROWS[TYPED - 1][0]])
    others = [
        Response(recited.id, SAMPLES / "answer01.mp3", speaker=recited.speaker),
        replace(typed, transcript=SPOKEN["answer10"]),
    ]
    run.add(site.store, others, replace=True)
    run.score(site.folder)
    assert table(owner.get("/export/labels.csv").content) == []
    assert "On an answer since replaced" in owner.get(f"/responses/{TYPED}").text
    assert TYPED in work_through(owner)


def test_agreement_and_the_confirmed_share(site):
    first, second, owner = site.signed_in("a"), site.signed_in("b"), site.owner()
    yes, no = "plagiarized", "not_plagiarized"
    for number, verdicts in {
        1: (yes, yes, yes),
        3: (yes, no, no),
        4: (no, no, no),
        5: (yes, yes, yes),
    }.items():
        for person, verdict in zip((first, second, owner), verdicts, strict=True):
            person.decide(number, verdict)
    outcomes = figures.overview(site.store)
    # 3 of 4 pairs agree, and 5 of 8 ratings say yes: chance is (25 + 9) / 64.
    assert outcomes.between_raters == figures.Agreement(4, 3, pytest.approx(7 / 15))
    assert (outcomes.with_supervisor.pairs, outcomes.with_supervisor.agreeing) == (8, 7)
    assert outcomes.calls == {"flagged": {yes: 1, no: 2}, "shared": {yes: 1}}
    assert figures.progress(site.store) == figures.ReviewProgress(len(TO_REVIEW), 4, 4)
    assert "1 of 3 final calls" in owner.get("/summary").text


def test_the_export_reads_back_as_labelled_responses(site, tmp_path):
    rater, owner = site.signed_in("rater"), site.owner()
    rater.decide(RECITED, "not_plagiarized")
    owner.decide(RECITED, "plagiarized", "=1+1")
    rater.decide(TYPED, "not_plagiarized")
    rater.decide(CLUSTERED, "unsure")
    (tmp_path / "labels.csv").write_bytes(owner.get("/export/labels.csv").content)
    recited, typed = read_responses(tmp_path / "labels.csv", labelled=True).responses
    assert (recited.id, recited.label, recited.audio.name) == (ROWS[0][0], 1, "answer04.mp3")
    assert (typed.label, typed.text, typed.form, typed.group) == (0, SPOKEN["answer08"], "B", "Plugh")
    history = table(owner.get("/export/history.csv").content)
    assert [(row["account"], row["note"]) for row in history][:2] == [("rater", ""), ("owner", "'=1+1")]


def test_a_decision_keeps_no_other_candidates_words(site):
    site.owner().decide(PAIRED, "plagiarized")
    (decision,) = decisions_on(site.store, PAIRED)
    assert [("pigeons" in said, other) for said, other in decision.quoted] == [(True, "")]


def test_train_takes_the_export_as_it_is(shared, tmp_path):
    exam = read_responses(shared / "data/exam/responses.csv").responses
    chosen = [r for label in (0, 1) for r in [r for r in exam if r.label == label][:: (100, 4)[label]]]
    with run.Store(tmp_path / "run", create=True) as store:
        run.add(store, [replace(response, label=None) for response in chosen])
        for number, response in enumerate(chosen, 1):
            verdict = Verdict.PLAGIARIZED if response.label else Verdict.NOT_PLAGIARIZED
            decide(store, OWNER, evidence_of(store, number), verdict, "")
    labels, model = str(tmp_path / "labels.xlsx"), tmp_path / "model.json"
    assert main(["report", str(tmp_path / "run"), "--labels", "--out", labels]) == 0
    assert (
        main(["train", labels, "--sources", str(shared / "data/exam/sources.csv"), "--out", str(model)]) == 0
    )
    assert load_model(model).features


def test_forgetting_a_speaker_while_the_server_runs_erases_their_decisions(site):
    owner = site.owner()
    owner.decide(RECITED, "plagiarized", "an unmistakable remark")
    assert owner.get(f"/responses/{RECITED}/audio.wav").status_code == 200
    run.forget(site.folder, ROWS[RECITED - 1][1])
    assert owner.get(f"/responses/{RECITED}/audio.wav").status_code == 404
    assert not any(b"unmistakable" in path.read_bytes() for path in site.folder.glob("run.sqlite*"))
    assert figures.progress(site.store).decided == 0
