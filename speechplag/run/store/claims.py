"""The rules of a run's review, and handing responses out so that no more people judge one than they ask."""

import time
from dataclasses import dataclass

from speechplag.run.store import Store
from speechplag.run.store.accounts import Account
from speechplag.run.store.decisions import tally_again
from speechplag.run.store.facts import Fact
from speechplag.run.store.queue import STRONGEST_FIRST, Condition, Filters, matching

CLAIM_SECONDS = 15 * 60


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


def claim_next(store: Store, account: Account, filters: Filters, after: int | None = None) -> int | None:
    """Claim the next response in the queue that needs this person. The queue wraps round."""
    ranges = [Condition("1")]
    if after is not None:
        strength = store.value("SELECT strength FROM responses WHERE number = ?", after) or 0
        ranges = [
            Condition("strength = ? AND number > ?", (strength, after)),
            Condition("strength < ?", (strength,)),
            Condition("strength >= ? AND number != ?", (strength, after)),
        ]
    within = matching(store, filters, by_name=sees_names(store, account))
    if account.supervises:
        rated = "number IN (SELECT response FROM standings WHERE NOT final AND raters >= ?)"
        rated_first = Condition(rated, (rules_of(store).raters_wanted,))
        ranges = [rated_first & each for each in ranges] + ranges
    return _claim_first(store, account, [within & each for each in ranges])


def claim_if_free(store: Store, account: Account, number: int) -> None:
    """For a response that someone opens directly."""
    held = "SELECT 1 FROM claims WHERE account = ? AND response = ? AND expires > ?"
    if not store.value(held, account.name, number, time.time() + CLAIM_SECONDS / 2):
        _claim_first(store, account, [Condition("number = ?", (number,))])


def others_on(store: Store, account: Account, number: int) -> list[str]:
    query = "SELECT account FROM claims WHERE response = ? AND account != ? AND expires > ?"
    return store.column(query, number, account.name, time.time())


def _claim_first(store: Store, account: Account, choices: list[Condition]) -> int | None:
    with store.transaction() as db:
        needing = _needing(store, account)
        for condition in (choice & needing for choice in choices):
            query = f"SELECT number FROM responses WHERE {condition.sql} {STRONGEST_FIRST} LIMIT 1"
            if number := store.value(query, *condition.parameters):
                expires = time.time() + CLAIM_SECONDS
                db.execute("REPLACE INTO claims VALUES (?, ?, ?)", (account.name, number, expires))
                return number
    return None


def _needing(store: Store, account: Account) -> Condition:
    own = "WHERE response = responses.number"
    holders = f"(SELECT count(*) FROM claims {own} AND account != ? AND expires > ?)"
    if account.supervises:
        is_open = f"NOT EXISTS (SELECT 1 FROM standings {own} AND final) AND {holders} = 0"
    else:
        wanted = rules_of(store).raters_wanted
        judged = f"coalesce((SELECT raters + final * {wanted} FROM standings {own}), 0)"
        is_open = f"{judged} < {wanted} AND {judged} + {holders} < {wanted}"
    by_them = f"SELECT 1 FROM decisions JOIN standings USING (response, subject) {own} AND account = ?"
    return Condition(
        f"{is_open} AND NOT EXISTS ({by_them}) AND +status != 'pending'",
        (account.name, time.time(), account.name),
    )
