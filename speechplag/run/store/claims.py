"""The rules of a run's review, and handing responses out so that no more people judge one than they ask."""

import time
from dataclasses import dataclass, replace

from speechplag.run.store import Store
from speechplag.run.store.accounts import Account, release_claim
from speechplag.run.store.decisions import tally_again
from speechplag.run.store.facts import Fact
from speechplag.run.store.filters import ANY, Condition, Filters, Viewer, in_tab, judged_by, narrowing
from speechplag.run.store.queue import MOST_COUNTED, STRONGEST_FIRST

CLAIM_SECONDS = 15 * 60
_OWN = "WHERE response = responses.number"


@dataclass(frozen=True, slots=True)
class ReviewRules:
    double_rating: bool = False
    #: Whether raters see ids, speakers, groups and the input's other columns.
    show_names: bool = False

    @property
    def raters_wanted(self) -> int:
        return 2 if self.double_rating else 1


def rules_of(store: Store) -> ReviewRules:
    return ReviewRules(bool(store.fact(Fact.DOUBLE_RATING)), bool(store.fact(Fact.SHOW_NAMES)))


def save_rules(store: Store, rules: ReviewRules) -> None:
    with store.transaction():
        store.set_fact(Fact.DOUBLE_RATING, rules.double_rating)
        store.set_fact(Fact.SHOW_NAMES, rules.show_names)
        tally_again(store)


def sees_names(store: Store, account: Account) -> bool:
    return account.supervises or rules_of(store).show_names


def viewer_of(store: Store, account: Account) -> Viewer:
    judged, wanted = _judged_and_wanted(store, account)
    theirs = judged_by(account.name)
    needed = f"{judged} < {wanted} AND NOT {theirs.sql} AND +status != 'pending'"
    viewer = Viewer(account.name, Condition(needed, theirs.parameters))
    # Whether two ratings decide a response would tell each rater what the other said.
    fully_rated = f"SELECT response FROM standings WHERE (final OR raters >= {wanted})"
    return viewer if account.supervises else replace(viewer, decided=fully_rated)


def count_waiting(store: Store, account: Account, filters: Filters | None = None) -> int:
    """How many responses still need this person: of all to review, or up to a thousand that fit `filters`."""
    within = _within(store, account, filters or Filters()) & viewer_of(store, account).needed
    query = f"SELECT count(*) FROM (SELECT 1 FROM responses WHERE {within.sql} LIMIT ?)"
    return store.value(query, *within.parameters, MOST_COUNTED if filters else -1)


def claim_next(
    store: Store, account: Account, filters: Filters, after: int | None = None, *, skipping: bool = False
) -> int | None:
    """Claim the next response in the queue that needs this person. The queue wraps round.

    A supervisor gets the rated ones first. Skipping goes on from those to the rest, and round again.
    """
    later, earlier = [ANY], []
    if after is not None:
        strength = store.value("SELECT strength FROM responses WHERE number = ?", after) or 0
        later = [
            Condition("strength = ? AND number > ?", (strength, after)),
            Condition("strength < ?", (strength,)),
        ]
        earlier = [Condition("strength >= ? AND number != ?", (strength, after))]
    ranges = later + earlier
    if account.supervises:
        wanted = rules_of(store).raters_wanted
        listed = f"(SELECT response FROM standings WHERE NOT final AND raters >= {wanted})"
        rated, rest = Condition(f"number IN {listed}"), Condition(f"+number NOT IN {listed}")
        if skipping:
            own, other = (rated, rest) if store.value(f"SELECT ? IN {listed}", after) else (rest, rated)
            ranges = [*(own & each for each in later), other, *(own & each for each in earlier)]
        else:
            ranges = [rated & each for each in ranges] + ranges
    within = _within(store, account, filters)
    with store.transaction():
        release_claim(store, account)
        return _claim_first(store, account, [within & each for each in ranges])


def claim_if_free(store: Store, account: Account, number: int) -> None:
    """For a response that someone opens directly."""
    held = "SELECT 1 FROM claims WHERE account = ? AND response = ? AND expires > ?"
    if not store.value(held, account.name, number, time.time() + CLAIM_SECONDS / 2):
        _claim_first(store, account, [Condition("number = ?", (number,))])


def others_on(store: Store, account: Account, number: int) -> list[str]:
    query = "SELECT account FROM claims WHERE response = ? AND account != ? AND expires > ?"
    return store.column(query, number, account.name, time.time())


def _within(store: Store, account: Account, filters: Filters) -> Condition:
    by_name, viewer = sees_names(store, account), viewer_of(store, account)
    return in_tab(store, filters) & narrowing(store, filters, by_name, viewer)


def _claim_first(store: Store, account: Account, choices: list[Condition]) -> int | None:
    with store.transaction() as db:
        judged, wanted = _judged_and_wanted(store, account)
        holders = f"(SELECT count(*) FROM claims {_OWN} AND account != ? AND expires > ?)"
        free = Condition(f"{judged} + {holders} < {wanted}", (account.name, time.time()))
        needing = viewer_of(store, account).needed & free
        for condition in (choice & needing for choice in choices):
            query = f"SELECT number FROM responses WHERE {condition.sql} {STRONGEST_FIRST} LIMIT 1"
            if number := store.value(query, *condition.parameters):
                expires = time.time() + CLAIM_SECONDS
                db.execute("REPLACE INTO claims VALUES (?, ?, ?)", (account.name, number, expires))
                return number
    return None


def _judged_and_wanted(store: Store, account: Account) -> tuple[str, int]:
    """SQL for how many judgements of this person's kind a response has, and how many it should get."""
    if account.supervises:
        return f"coalesce((SELECT final FROM standings {_OWN}), 0)", 1
    wanted = rules_of(store).raters_wanted
    return f"coalesce((SELECT raters + final * {wanted} FROM standings {_OWN}), 0)", wanted
