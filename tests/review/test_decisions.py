import re
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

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
from tests.review.conftest import serving
from tests.review.exam import (
    CLUSTERED,
    HONEST,
    PAIRED,
    RECITED,
    ROWS,
    SAMPLES,
    SPOKEN,
    TO_REVIEW,
    TYPED,
    hidden_fields,
    number_in,
    said,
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


YES, NO = "plagiarized", "not_plagiarized"


def outcomes(site):
    return {number: rest for number, *rest in site.store.execute("SELECT * FROM outcomes")}


def test_a_supervisors_unsure_is_no_rating(site):
    first, second, owner = site.signed_in("a"), site.signed_in("b"), site.owner()
    owner.submit("/rules", double_rating="on")
    first.decide(TYPED, YES, reason="recited")
    owner.decide(TYPED, "unsure")
    assert TYPED in second.listed(decided="waiting")
    second.decide(TYPED, YES)
    assert outcomes(site) == {TYPED: [YES, "recited", False]}
    assert figures.overview(site.store).between_raters == figures.Agreement(1, 1, None)
    assert len(table(owner.get("/export/labels.csv").content)) == 1


def test_a_supervisor_withdraws_only_their_own_call(site):
    first, second = site.signed_in("a", Role.SUPERVISOR), site.signed_in("b", Role.SUPERVISOR)
    steps = [(second, YES, YES), (first, NO, NO), (second, "unsure", NO), (first, "unsure", None)]
    for person, verdict, standing in steps:
        person.decide(TYPED, verdict)
        assert outcomes(site) == ({TYPED: [standing, "", True]} if standing else {})


def test_a_rating_made_after_the_call_is_kept_but_not_counted(site):
    early, late, owner = site.signed_in("a"), site.signed_in("b"), site.owner()
    early.decide(TYPED, NO)
    owner.decide(TYPED, YES)
    for rater in (early, late):
        rater.decide(TYPED, YES)
    parts = [decision.part for decision in decisions_on(site.store, TYPED)]
    assert parts == ["rating", "call", "after the call", "after the call"]
    assert figures.overview(site.store).with_supervisor == figures.Agreement(1, 0, -1)


def test_one_of_two_ratings_decides_nothing_and_each_rater_sees_their_own_work(site):
    first, second, owner = site.signed_in("a"), site.signed_in("b"), site.owner()
    work_through(first)
    assert set(outcomes(site)) == TO_REVIEW
    assert "The rules are saved" in owner.submit("/rules", double_rating="on").text
    assert outcomes(site) == {} and table(owner.get("/export/labels.csv").content) == []
    assert said(first.get("/").text, ".progress") == "None needs you, of 8 to review"
    assert said(second.get("/").text, ".progress") == "8 need you, of 8 to review"
    assert said(owner.get("/").text, ".progress") == "8 need you · 0 of 8 decided"
    assert said(first.get("/").text, ".standing") == " ".join(["You: plagiarized"] * 8)
    assert said(second.get("/").text, ".standing") == " ".join(["Needs you"] * 8)
    assert (set(first.listed(decided="own")), first.listed(decided="waiting")) == (TO_REVIEW, [])
    assert (second.listed(decided="own"), set(second.listed(decided="waiting"))) == ([], TO_REVIEW)


def test_nothing_tells_a_rater_whether_a_colleague_agreed(scored, tmp_path):
    def seen_after_a_colleague_said(verdict):
        with serving(shutil.copytree(scored, tmp_path / verdict)) as site:
            site.owner().submit("/rules", double_rating="on")
            site.signed_in("colleague").decide(TYPED, verdict)
            rater = site.signed_in("rater")
            lists = [rater.decide(TYPED, "plagiarized")]
            lists += [
                rater.get("/", params={"decided": each}) for each in ("", "yes", "no", "rated", "final")
            ]
            assert rater.listed(decided="yes") == [TYPED]
            return [re.sub(r"\d\d:\d\d UTC", "", said(page.text)) for page in lists]

    assert seen_after_a_colleague_said("plagiarized") == seen_after_a_colleague_said("not_plagiarized")


def test_a_supervisors_skip_reaches_every_response_and_comes_round(site):
    rater, owner = site.signed_in("rater"), site.owner()
    order = owner.listed()
    for number in (order[2], order[5]):
        rater.decide(number, YES)
    rater.submit("/sign-out")
    seen = [owner.take_next()]
    for _ in order:
        seen.append(number_in(owner.submit("/next", after=seen[-1])))
    rated = [order[2], order[5]]
    assert seen == [*rated, *(number for number in order if number not in rated), order[2]]


def test_the_end_of_a_list_says_what_was_saved_and_what_is_left(site):
    owner = site.owner()
    *others, last = owner.listed()
    for number in others:
        owner.decide(number, YES)
    skipped = said(owner.submit("/next", after=last).text)
    assert "1 response here still needs you" in skipped and "Nothing more" not in skipped
    assert f"Saved: response {last}, unsure Nothing more" in said(owner.decide(last, "unsure").text)
    assert "changed from unsure to not plagiarized" in said(owner.decide(last, NO).text)


def test_a_note_that_is_too_long_comes_back_whole_with_its_verdict_and_reason(site):
    refused = site.owner().decide(TYPED, NO, "x" * 5001, reason="taught phrase")
    assert refused.status_code == 422 and not decisions_on(site.store, TYPED)
    for kept in ("x" * 5001, f'value="{NO}" required checked', 'value="taught phrase" selected'):
        assert kept in refused.text


def test_exports_have_the_reason_the_status_seen_and_the_inputs_own_columns(site):
    owner = site.owner()
    assert owner.decide(TYPED, YES, reason="a whim").status_code == 422
    owner.decide(TYPED, NO, reason="the task's words")
    owner.decide(HONEST, NO)
    remove_source(site.folder / "sources.csv", "studying-together")
    run.score(site.folder)
    columns = ("decided_status", "queued", "decision_reason", "email")
    assert [[row[name] for name in columns] for row in table(owner.get("/export/labels.csv").content)] == [
        ["clear", "0", "", "quux1@example.org"],
        ["flagged", "1", "the task's words", "quux3@example.org"],
    ]
    first, _ = table(owner.get("/export/history.csv").content)
    wanted = {"role": "supervisor", "decision_reason": "the task's words", "email": "quux3@example.org"}
    assert (wanted | {"counts_as": "call"}).items() <= first.items()


def test_version_1_decisions_get_their_roles_and_are_added_up_again(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "run/version1/run.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db, db:
        # That version took a supervisor's "unsure" for a second rating.
        db.execute(
            """INSERT INTO decisions
               (response, account, final, verdict, note, status, signature, subject, evidence)
               SELECT response, 'owner', 0, 'unsure', '', status, signature, subject, evidence
               FROM decisions WHERE NOT final"""
        )
        db.execute("UPDATE standings SET raters = 2, verdict = 'disputed' WHERE NOT final")
    with run.Store(tmp_path) as store:
        assert store.column("SELECT role FROM decisions ORDER BY number") == [
            "rater",
            "supervisor",
            "supervisor",
        ]
        found = store.execute("SELECT id, decision, final FROM outcomes JOIN responses ON number = response")
        assert set(map(tuple, found)) == {("bread", YES, False), ("garden-2", NO, True)}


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
        "UPDATE decisions SET reason = 'recited'",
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
