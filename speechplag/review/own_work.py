"""What the queue and a response's page tell a person of their own work: what is left, and what was saved."""

from dataclasses import dataclass

from speechplag.review.dependencies import Context, query_number
from speechplag.run import Store
from speechplag.run.store import claims, figures
from speechplag.run.store.accounts import Account
from speechplag.run.store.decisions import Decision, decisions_on


@dataclass(frozen=True, slots=True)
class Saved:
    decision: Decision
    #: The person's verdict before it, if that was another.
    changed_from: str
    draft: str


@dataclass(frozen=True, slots=True)
class _Waiting:
    """A figure for `Context.cached`, which keeps one for each account."""

    account: Account

    def __call__(self, store: Store) -> int:
        return claims.count_waiting(store, self.account)


def shown(context: Context) -> dict[str, object]:
    """The values for the macros `progress_bar` and `saved_note`."""
    return {
        "progress": context.cached(figures.progress),
        "waiting": context.cached(_Waiting(context.account)),
        "saved": just_saved(context),
    }


def draft_name(account: str, number: int, subject: str) -> str:
    """Under which a browser's tab keeps an unsaved note."""
    return f"draft/{account}/{number}/{subject[:16]}"


def just_saved(context: Context) -> Saved | None:
    decisions = decisions_on(context.store, query_number(context, "saved"))
    own = [decision for decision in decisions if decision.account == context.account.name]
    if not own:
        return None
    *earlier, latest = own
    before = [d.verdict for d in earlier[-1:] if d.subject == latest.subject and d.verdict != latest.verdict]
    return Saved(latest, "".join(before), draft_name(latest.account, latest.response, latest.subject))
