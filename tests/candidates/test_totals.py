"""The table that triggers keep, against totals worked out from the responses."""

import random
import sqlite3
from collections import Counter

import pytest

from speechplag import Response, run
from speechplag.run.store import candidates, stages
from speechplag.run.store.candidate_decisions import decide_about, decisions_about
from speechplag.run.store.candidates import CandidateList
from speechplag.run.store.decisions import DecisionReason, Verdict
from speechplag.run.store.erasure import delete_responses
from tests.candidates.helpers import RATER, SUPERVISOR, rule_on, version_1_run
from tests.candidates.sittings import BANK, PAIR, RETAKER
from tests.run.helpers import files_holding

ALERTS = ("flagged", "shared", "scripted")


def assert_totals_hold(store):
    query = "SELECT person, status, strength, decision FROM responses LEFT JOIN outcomes ON response = number"
    expected = {}
    for person, status, strength, decision in store.execute(query):
        counts = expected.setdefault(person, Counter())
        counts.update(["responses", status, decision])
        if decision != "not_plagiarized":
            counts["matches"] += status in ALERTS[:2] or decision == "plagiarized"
            counts["strength"] += strength if status in ALERTS else 1e-8 * (decision == "plagiarized")
    order = sorted(expected, key=lambda p: (-expected[p]["matches"], -round(expected[p]["strength"], 9), p))
    names = ("responses", *ALERTS, "plagiarized", "not_plagiarized")
    assert [
        (c.person, c.responses, c.flagged, c.shared, c.scripted, c.confirmed, c.cleared)
        for c in candidates.everyone(store)
    ] == [(person, *(expected[person][name] for name in names)) for person in order]


@pytest.mark.parametrize("seed", range(3))
def test_totals_follow_any_changes(january, seed):
    chance = random.Random(seed)
    with run.Store(january) as store:
        people = store.column("SELECT DISTINCT person FROM responses")
        for _ in range(150):
            number, id, person = chance.choice(
                store.execute("SELECT number, id, person FROM responses").fetchall()
            )
            step = chance.random()
            if step < 0.4:
                status = chance.choice([*ALERTS, "clear", "unscorable"])
                stages.set_status(store, number, status, "", chance.randrange(16, 36) / 4)
            elif step < 0.65:
                store.execute("UPDATE responses SET cluster = '' WHERE number = ?", number)
                rule_on(january, id, chance.choice(list(Verdict)), chance.choice([RATER, SUPERVISOR]))
            elif step < 0.75:
                decide_about(store, person, "supervisor", chance.choice(list(Verdict)))
            elif step < 0.9:
                store.execute(
                    "UPDATE responses SET person = ? WHERE number = ?", chance.choice(people), number
                )
            else:
                delete_responses(store, [id])
            assert_totals_hold(store)


def test_a_migrated_run_has_its_totals(tmp_path):
    with run.Store(version_1_run(tmp_path / "old")) as store:
        assert_totals_hold(store)
        assert candidates.candidate_named(store, "p2").cleared == 1
        assert candidates.candidate_named(store, "TWICE").responses == 2


def to_decide(store):
    return [each.speaker for each in candidates.strongest(store, CandidateList.TO_DECIDE, "", 50, 0)]


def test_a_new_alert_reopens_a_decision_and_scoring_again_does_not(january):
    with run.Store(january) as store:
        decide_about(store, "quux-m1", "supervisor", Verdict.NOT_PLAGIARIZED, DecisionReason.TAUGHT_PHRASE)
        stages.withdraw_results(store, ["Quux-M1/hobby"])
        run.Scorer(store).score()
        assert set(to_decide(store)) == {RETAKER, *PAIR}
        run.add(store, [Response("late", transcript=BANK["ferry"], speaker="QUUX-M1", item="journey")])
        run.Scorer(store).score()
        assert "Quux-M1" in to_decide(store) and candidates.candidate_named(store, "Quux-M1").reopened
        decide_about(store, "quux-m1", "supervisor", Verdict.NOT_PLAGIARIZED, DecisionReason.TAUGHT_PHRASE)
        assert "Quux-M1" not in to_decide(store) and len(decisions_about(store, "quux-m1")) == 2


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE candidate_decisions SET verdict = 'unsure'",
        "UPDATE candidate_decisions SET note = 'another'",
        "DELETE FROM candidate_decisions",
    ],
)
def test_decisions_are_append_only(january, change):
    with run.Store(january) as store:
        decide_about(store, "quux-h1", "supervisor", Verdict.PLAGIARIZED, note="a note")
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            store.execute(change)


def test_erasure_takes_the_decisions_and_the_notes_that_may_tell_of_the_person(january):
    notes = {
        "quux-h2": "zugzwang",
        "quux-h3": "sat beside the marzipan seller",
        "quux-m1": "unlike QUUX-H2",
        "quux-h1": "of nobody else",
    }
    with run.Store(january) as store:
        for person, note in notes.items():
            decide_about(store, person, "supervisor", Verdict.PLAGIARIZED, note=note)
    run.forget(january, "Quux-H2")
    with run.Store(january) as store:
        assert_totals_hold(store)
        left = [[decision.note for decision in decisions_about(store, person)] for person in notes]
    assert left == [[], [""], [""], ["of nobody else"]]
    assert not files_holding(january, "quux-h2", "zugzwang", "marzipan")


def test_a_decision_outlives_a_corrected_id_and_is_erased_with_the_new_one(january):
    with run.Store(january) as store:
        run.add(store, [Response("typo", transcript=BANK["ferry"], speaker="Xyzzy")])
        decide_about(store, "xyzzy", "supervisor", Verdict.PLAGIARIZED)
        run.add(store, [Response("typo", transcript=BANK["ferry"], speaker="Quux-L1")])
        assert decisions_about(store, "xyzzy") and not candidates.candidate_named(store, "Quux-L1").decision
        assert_totals_hold(store)
    run.forget(january, "Quux-L1")
    assert not files_holding(january, "xyzzy")
