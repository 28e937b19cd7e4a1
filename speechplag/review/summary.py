"""A run's summary, as one self-contained HTML file."""

from speechplag.review.standalone import standalone_page
from speechplag.run import Store
from speechplag.run.store import figures, queue

_MOST_LISTED = 500


def run_report(store: Store) -> str:
    return standalone_page(
        "report.html",
        name=store.folder.name,
        overview=figures.overview(store),
        rows=queue.page_of(store, queue.Filters(), by_name=True, size=_MOST_LISTED).rows,
        signatures=figures.signatures(store),
    )
