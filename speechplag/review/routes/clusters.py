"""Speakers who share wording, and turning their common text into a source."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Response

from speechplag import run
from speechplag.io.banks import read_bank
from speechplag.records import Passage
from speechplag.review.dependencies import SUPERVISORS_ONLY, Posting, Visiting, page
from speechplag.review.routes.supervising import start_job
from speechplag.review.uploads import numbered
from speechplag.run.store.rows import passages_from_json

router = APIRouter()
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]
_CLUSTERS_A_PAGE = 50
_MEMBERS_A_PAGE = 10


@dataclass(frozen=True, slots=True)
class ShownMember:
    #: None for a response from a past sitting.
    number: int | None
    status: str | None
    speaker: str
    text: str
    passages: tuple[Passage, ...]


@router.get("/clusters")
def cluster_list(visit: Visiting, number: PageNumber = 1) -> Response:
    rows = visit.store.db.execute(
        """SELECT id, speakers, substr(text, 1, 500) AS text
           FROM clusters ORDER BY size DESC, id LIMIT ? OFFSET ?""",
        (_CLUSTERS_A_PAGE + 1, (number - 1) * _CLUSTERS_A_PAGE),
    ).fetchall()
    return page(
        visit.request,
        "clusters.html",
        clusters=rows[:_CLUSTERS_A_PAGE],
        number=number,
        more=len(rows) > _CLUSTERS_A_PAGE,
        task_texts=visit.store.task_texts[:_CLUSTERS_A_PAGE],
    )


@router.get("/clusters/{id}")
def cluster_page(visit: Visiting, id: str, number: PageNumber = 1) -> Response:
    store = visit.store
    cluster = store.db.execute("SELECT * FROM clusters WHERE id = ?", (id,)).fetchone()
    if cluster is None:
        raise HTTPException(404, f"This run has no cluster {id}.")
    rows = store.db.execute(
        """SELECT response_id, number, status, person, common
           FROM members LEFT JOIN responses ON id = response_id
           WHERE members.cluster = ? ORDER BY bits DESC, response_id LIMIT ? OFFSET ?""",
        (id, _MEMBERS_A_PAGE, (number - 1) * _MEMBERS_A_PAGE),
    ).fetchall()
    texts = {response.id: response.text for response in store.responses(row[0] for row in rows)}
    members = [
        ShownMember(own_number, status, person or "", texts[member], passages_from_json(common))
        for member, own_number, status, person, common in rows
        if member in texts
    ]
    return page(
        visit.request,
        "cluster.html",
        cluster=cluster,
        members=members,
        number=number,
        more=number * _MEMBERS_A_PAGE < cluster["size"],
        names=visit.sees_names,
        in_queue="/?" + urlencode({"status": "all", "cluster": id}),
        source=store.value("SELECT id FROM sources WHERE text = ?", cluster["text"]),
        bank=store.settings.sources,
    )


@router.post("/clusters/{id}/bank", dependencies=SUPERVISORS_ONLY)
def add_to_bank(visit: Posting, id: str) -> Response:
    store, bank = visit.store, visit.store.settings.sources
    known = {source.id: source.text for source in read_bank(bank).sources} if bank else {}
    if store.value("SELECT text FROM clusters WHERE id = ?", id) not in known.values():
        # A cluster's text changes as it grows, and what was added before stays as it is.
        free = next(name for name in numbered(f"{store.folder.name}-{id}") if name not in known)
        run.add_cluster_to_bank(store, id, id=free)
    return start_job(visit)
