"""The figures of a whole run, on a page and as files."""

from fastapi import APIRouter, Depends, Response

from speechplag.review import centres, summary
from speechplag.review.dependencies import Context, download, render, require_supervisor
from speechplag.run import Store
from speechplag.run.store import claims, figures, sittings

router = APIRouter(dependencies=[Depends(require_supervisor)])
#: Up to so many responses, rates are worked out anew for every request.
_SMALL_RUN = 5000


@router.get("/summary")
def summary_page(context: Context, by: str | None = None, saved: str = "") -> Response:
    store = context.store
    columns = sittings.columns(store)
    column = centres.usual_column(columns) if by is None else by and centres.spelled([store], by)
    breakdown = summary.OwnBreakdown(column)
    is_small = sum(context.cached(Store.counts).values()) <= _SMALL_RUN
    return render(
        context.request,
        "summary.html",
        overview=context.cached(figures.overview),
        rules=claims.rules_of(store),
        saved=saved,
        columns=columns,
        has_past=bool(store.settings.against),
        breakdown=breakdown(store) if is_small else context.cached(breakdown),
    )


@router.get("/export/report.html")
def run_report(context: Context) -> Response:
    return download(summary.run_report(context.store), "report.html")


@router.get("/export/rates.html")
def centre_report(context: Context, by: str) -> Response:
    """Over this run and those that it was scored against."""
    with summary.past_runs(context.store) as past:
        return download(summary.centre_report([*past, context.store], by), "rates.html")
