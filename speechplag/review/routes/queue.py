"""The queue's page."""

from fastapi import APIRouter, Response

from speechplag.review import own_work
from speechplag.review.dependencies import Context, FilterQuery, query_number, redirect, render
from speechplag.run import Store
from speechplag.run.store import claims, jobs, queue
from speechplag.run.store.facts import Fact
from speechplag.run.store.filters import choices, column_choices
from speechplag.run.widespread import widespread_texts

router = APIRouter()


@router.get("/")
def queue_page(context: Context, filters: FilterQuery) -> Response:
    store, account = context.store, context.account
    counts, names = context.cached(Store.counts), claims.sees_names(store, account)
    underway = jobs.waiting(store) if account.supervises else []
    job = jobs.find(store, query_number(context, "job")) if account.supervises else None
    if account.supervises and not (counts or underway or job):
        return redirect("/upload")
    return render(
        context.request,
        "queue.html",
        filters=filters,
        listing=queue.page_of(store, filters, by_name=names, viewer=claims.viewer_of(store, account)),
        choices=context.cached(choices),
        columns=context.cached(column_choices) if names else {},
        counts=counts,
        names=names,
        # When nothing more could be handed out: how many were skipped, or are open with someone else.
        left=claims.count_waiting(store, account, filters) if query_number(context, "finished") else None,
        has_bank=store.settings.sources is not None,
        widespread=context.cached(widespread_texts) if account.supervises else [],
        job=job,
        trouble=store.fact(Fact.SCORING_TROUBLE) if account.supervises else "",
        underway=underway,
        **own_work.shown(context),
    )
