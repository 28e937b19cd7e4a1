"""Speakers who share wording, and turning their common text into a source."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from speechplag import run
from speechplag.io.banks import read_bank
from speechplag.review.dependencies import Context, FormContext, render, require_supervisor
from speechplag.review.routes.supervising import start_job
from speechplag.review.uploads import numbered
from speechplag.run.store import claims, cluster_pages

router = APIRouter()
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
_CLUSTERS_A_PAGE = 50
_MEMBERS_A_PAGE = 10


@router.get("/clusters")
def cluster_list(context: Context, page: PageNumber = 1) -> Response:
    rows = cluster_pages.largest_clusters(context.store, _CLUSTERS_A_PAGE + 1, (page - 1) * _CLUSTERS_A_PAGE)
    return render(
        context.request,
        "clusters.html",
        clusters=rows[:_CLUSTERS_A_PAGE],
        number=page,
        more=len(rows) > _CLUSTERS_A_PAGE,
        task_texts=context.store.task_texts,
    )


@router.get("/clusters/{id}")
def cluster_page(context: Context, id: str, page: PageNumber = 1) -> Response:
    store = context.store
    cluster = cluster_pages.cluster_row(store, id)
    if cluster is None:
        raise HTTPException(404, f"This run has no cluster {id}.")
    return render(
        context.request,
        "cluster.html",
        cluster=cluster,
        members=cluster_pages.strongest_members(store, id, _MEMBERS_A_PAGE, (page - 1) * _MEMBERS_A_PAGE),
        number=page,
        more=page * _MEMBERS_A_PAGE < cluster.size,
        names=claims.sees_names(store, context.account),
        source=cluster_pages.source_with_text(store, cluster.text),
        bank=store.settings.sources,
    )


@router.post("/clusters/{id}/bank", dependencies=[Depends(require_supervisor)])
def add_to_bank(context: FormContext, id: str) -> Response:
    store, bank = context.store, context.store.settings.sources
    known = {source.id: source.text for source in read_bank(bank).sources} if bank else {}
    cluster = cluster_pages.cluster_row(store, id)
    if cluster is None or cluster.text not in known.values():
        # A cluster's text changes as it grows, and what was added before stays as it is.
        free = next(name for name in numbered(f"{store.folder.name}-{id}") if name not in known)
        run.add_cluster_to_bank(store, id, id=free)
    return start_job(context)
