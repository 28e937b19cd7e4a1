"""A run's summary, and the report on centres over several runs, each as one self-contained HTML file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from speechplag.errors import RunError
from speechplag.review.centres import Breakdown, breakdown, spelled, usual_column
from speechplag.review.standalone import standalone_page
from speechplag.run import Store
from speechplag.run.store import figures, queue, sittings

_MOST_LISTED = 500


@dataclass(frozen=True, slots=True)
class OwnBreakdown:
    """One run's rates by a column, and its trends since the runs that it was scored against.

    It is a value, so that the app can cache its result for each column.
    """

    column: str

    def __call__(self, store: Store) -> Breakdown:
        with past_runs(store) as history:
            return breakdown([store], self.column, history)


@contextmanager
def past_runs(store: Store) -> Iterator[list[Store]]:
    """Those of `--against` that can still be read. Every page names the sittings that it compares."""
    with ExitStack() as stack:
        runs = []
        for folder in store.settings.against:
            with suppress(RunError):
                runs.append(stack.enter_context(Store(folder, migrate=False)))
        yield runs


def run_report(store: Store) -> str:
    return standalone_page(
        "report.html",
        name=store.folder.name,
        overview=figures.overview(store),
        breakdown=OwnBreakdown(usual_column(sittings.columns(store)))(store),
        rows=queue.page_of(store, queue.Filters(), by_name=True, size=_MOST_LISTED).rows,
        signatures=figures.signatures(store),
    )


def centre_report(runs: Sequence[Store], column: str) -> str:
    """Raises `InputError` if none of the runs has the column."""
    return standalone_page("centre_report.html", breakdown=breakdown(runs, spelled(runs, column)))
