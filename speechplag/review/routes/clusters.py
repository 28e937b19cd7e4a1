"""Speakers who share wording, and turning their common text into a source."""

from contextlib import suppress

from fastapi import APIRouter, Depends, HTTPException, Response

from speechplag.errors import InputError
from speechplag.review.dependencies import Context, FormContext, render, require_supervisor
from speechplag.review.forms import Typed
from speechplag.review.paging import Page, PageNumber
from speechplag.review.routes.work import start_job
from speechplag.run import cluster_sources
from speechplag.run.store import claims, cluster_pages
from speechplag.run.widespread import widespread_texts

router = APIRouter()
_MEMBERS_A_PAGE = 10


@router.get("/clusters")
def cluster_list(context: Context, page: PageNumber = 1) -> Response:
    shown = Page(page, cluster_pages.cluster_count(context.store))
    return render(
        context.request,
        "clusters.html",
        clusters=cluster_pages.largest_clusters(context.store, shown.size, shown.skipped),
        page=shown,
        task_texts=context.store.task_texts,
        widespread=context.cached(widespread_texts) if context.account.supervises else [],
    )


@router.get("/clusters/{id}")
def cluster_page(context: Context, id: str, page: PageNumber = 1) -> Response:
    return _page(context, id, page)


@router.post("/clusters/{id}/bank", dependencies=[Depends(require_supervisor)])
def add_to_bank(context: FormContext, id: str, text: Typed = "") -> Response:
    try:
        source = cluster_sources.bank_once(context.store, id, text)
    except InputError as error:
        return _page(context, id, 1, text, str(error))
    return start_job(context, notes=[f"The text of cluster {id} is in the bank as “{source.id}”."])


def _page(context: Context, id: str, page: int, typed: str = "", problem: str = "") -> Response:
    store, supervises = context.store, context.account.supervises
    cluster = cluster_pages.cluster_row(store, id)
    if cluster is None:
        raise HTTPException(404, f"This run has no cluster {id}.")
    shown = Page(page, cluster.size, _MEMBERS_A_PAGE)
    source, written = None, cluster_sources.written_text(store, id)
    # The evidence can still be shown while the bank is out of reach.
    with suppress(InputError):
        source = cluster_sources.banked_source(store, id) if supervises else None
    return render(
        context.request,
        "cluster.html",
        422 if problem else 200,
        cluster=cluster,
        item=cluster_pages.main_item(store, id) if supervises else "",
        written=written,
        text=typed or (source.text if source else written),
        problem=problem,
        members=cluster_pages.strongest_members(store, id, shown.size, shown.skipped),
        page=shown,
        names=claims.sees_names(store, context.account),
        source=source,
    )
