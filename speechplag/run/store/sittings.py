"""What reports over several runs read from each. A run of any version is read as it is, never migrated."""

from collections.abc import Iterator
from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.io.columns import heading_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.facts import Fact
from speechplag.run.store.past_runs import earlier_id

#: The user's column that divides one run into sittings.
SITTING = "sitting"
_OWN_COLUMNS = ("form", "item", "group")
_FIRST_VERSION_WITH_CANDIDATES = 3
# Before that, a run had final calls on responses and nothing else.
_RULED_BY_FINAL_CALLS = """(SELECT responses.*, iif(final, verdict, '') AS ruling
                            FROM responses LEFT JOIN standings ON response = number)"""


class Attendance(NamedTuple):
    """One person's assessed answers in one sitting, with one value of a column."""

    sitting: str
    label: str
    #: The same in every run. A response with no speaker is a person of its own.
    person: str
    #: Whether any of the answers has that status and is not ruled honest.
    flagged: bool
    shared: bool
    scripted: bool
    confirmed: bool

    @property
    def has_match(self) -> bool:
        return self.flagged or self.shared or self.confirmed


class TextUse(NamedTuple):
    """An answer that matches a source or belongs to a cluster, and is not ruled honest."""

    sitting: str
    label: str
    person: str
    is_source: bool
    id: str


def columns(store: Store) -> list[str]:
    """The names of the columns that a run has values in, the user's own first."""
    filled = [
        name for name in _OWN_COLUMNS if store.value(f"""SELECT 1 FROM responses WHERE "{name}" > ''""")
    ]
    return [*store.list_fact(Fact.EXTRA_COLUMNS), *filled]


def has_candidates(store: Store) -> bool:
    return bool(store.value("PRAGMA user_version") >= _FIRST_VERSION_WITH_CANDIDATES)


def ruled_responses(store: Store) -> str:
    """SQL for the table `responses` with the column `ruling`: a verdict, or '' where there is none."""
    return "ruled_responses" if has_candidates(store) else _RULED_BY_FINAL_CALLS


def attendance(store: Store, column: str) -> Iterator[Attendance]:
    """In the order in which people joined the run. `label` is empty where the run lacks the column."""
    answers, parameters = _answers(store, column)
    query = f"""SELECT sitting, label, person, unnamed, max(stands AND status = 'flagged'),
                       max(stands AND status = 'shared'), max(stands AND status = 'scripted'),
                       max(ruling = 'plagiarized')
                FROM ({answers}) WHERE status IN ('flagged', 'shared', 'scripted', 'clear')
                GROUP BY 3, 4, 1, 2 ORDER BY min(number)"""
    prefix = earlier_id(store, "")
    for sitting, label, person, unnamed, *kinds in store.execute(query, *parameters):
        yield Attendance(sitting, label, id_key(prefix * unnamed + person), *map(bool, kinds))


def text_uses(store: Store, column: str) -> Iterator[TextUse]:
    answers, parameters = _answers(store, column)
    query = f"""SELECT sitting, label, person, unnamed, status = 'flagged',
                       iif(status = 'flagged', source, cluster)
                FROM ({answers}) WHERE status IN ('flagged', 'shared') AND stands"""
    prefix = earlier_id(store, "")
    for sitting, label, person, unnamed, is_source, id in store.execute(query, *parameters):
        if id:
            yield TextUse(sitting, label, id_key(prefix * unnamed + person), bool(is_source), id)


def texts(store: Store) -> dict[tuple[bool, str], str]:
    """The words of each source and cluster, by `TextUse.is_source` and `id`."""
    rows = store.execute("SELECT 1, id, text FROM sources UNION ALL SELECT 0, id, text FROM clusters")
    return {(bool(is_source), id): text for is_source, id, text in rows}


def earlier_members(store: Store) -> list[tuple[str, str]]:
    """Each cluster with each person in it whose answer is from a past run."""
    query = (
        "SELECT DISTINCT cluster, person FROM members CROSS JOIN earlier ON earlier.id = members.response_id"
    )
    return [(cluster, id_key(person)) for cluster, person in store.execute(query)]


def _answers(store: Store, column: str) -> tuple[str, list[list[str]]]:
    """A query with its parameters. The large table `texts` is read only where a user's column is needed."""
    extras = store.list_fact(Fact.EXTRA_COLUMNS)
    cells, parameters = [], []
    for wanted in (SITTING, heading_key(column)):
        if wanted in _OWN_COLUMNS:
            cells.append(f'"{wanted}"')
        elif spellings := [name for name in extras if heading_key(name) == wanted]:
            cells.append(
                f"""coalesce((SELECT CAST(value AS TEXT) FROM texts, json_each(extra)
                              WHERE texts.number = ruled.number AND key IN {LISTED} AND value != ''), '')"""
            )
            parameters.append(spellings)
        else:
            cells.append("''")
    query = f"""SELECT {cells[0]} AS sitting, {cells[1]} AS label, person, speaker = '' AS unnamed, number,
                       status, source, cluster, ruling, ruling != 'not_plagiarized' AS stands
                FROM {ruled_responses(store)} AS ruled"""
    return query, parameters
