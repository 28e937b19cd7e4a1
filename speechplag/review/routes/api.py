"""The HTTP API, by which an exam platform has responses scored."""

import asyncio
import hashlib
import shutil
import time
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Path, Query, UploadFile
from fastapi import Response as Answer
from fastapi.concurrency import run_in_threadpool
from fastapi.params import Form
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from speechplag import run
from speechplag.io import limits
from speechplag.listening import file_hash
from speechplag.records import Response
from speechplag.review import jobs, uploads
from speechplag.review.database import writing
from speechplag.review.decisions import standing_of
from speechplag.review.dependencies import Visit, Visiting
from speechplag.review.evidence import evidence_of, number_of
from speechplag.run import PENDING, Store

MOST_UNSCORED = 50_000
_POLL_SECONDS = 0.05

# The gate has checked the key already. This puts the scheme into the OpenAPI document.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer())])
Wait = Annotated[float, Query(ge=0, le=120, description="How many seconds to wait for the result.")]


def _label(description: str) -> Any:
    return Field("", max_length=500, pattern=r"^[^\x00-\x1f]*$", description=description)


class Posted(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = _label("Your id for the response. Without one, the id is a hash of all that you send.")
    speaker: str = _label("The candidate. One speaker's responses are never held against each other.")
    form: str = _label("The test form.")
    item: str = _label("The task, as named in the run's table of prompts.")
    group: str = _label("For fairness reports. It never reaches the detector.")


class Transcript(Posted):
    transcript: str = Field(description=f"The words, at most {limits.RESPONSE_WORDS:,}.")


class Recording(Posted):
    audio: UploadFile = Field(description="The recording, in any format that FFmpeg reads.")


class Passage(BaseModel):
    """A stretch of the transcript that follows another text."""

    model_config = ConfigDict(from_attributes=True)

    source: str = Field(description="The other text: the id of a source, a response or a cluster.")
    text: str = Field(description="The passage as the candidate said it.")
    source_text: str = Field(description="The passage as the other text has it.")
    start: int = Field(description="Its first character in the transcript, counted in code points.")
    end: int = Field(description="The character after its last.")
    start_time: float | None = Field(description="Its start in the recording, in seconds.")
    end_time: float | None = Field(description="Its end in the recording.")
    bits: float = Field(description="How improbable the agreement is by chance.")


class Result(BaseModel):
    """What is known of a response. A flag is a reason to listen, and `decision` is what a person found."""

    id: str = Field(description="The response's id.")
    status: Literal["pending", "flagged", "shared", "clear", "unscorable", "error"] = Field(
        description="A clear response becomes shared if a later one has the same wording."
    )
    score: float | None = Field(None, description="The probability of recitation, at the run's prevalence.")
    source: str = Field("", description="The source that a flagged response follows.")
    cluster: str = Field("", description="The cluster of speakers who share its wording.")
    reason: str = Field("", description="The status in words. While pending, any fault that delays scoring.")
    transcript: str = Field("", description="The words that were scored.")
    passages: list[Passage] = Field([], description="The evidence.")
    path: list[str] = Field([], description="The model's steps, in plain words.")
    duplicate_of: str = Field("", description="The earlier response with the same recording.")
    signature: str = Field("", description="The versions of all that the result depends on.")
    decision: Literal["plagiarized", "not_plagiarized"] | None = Field(
        None, description="The supervisor's final call, once there is one."
    )
    page: str = Field(description="The path of its page in the review app.")


_Answers = dict[int | str, dict[str, Any]]
_NO_KEY: _Answers = {401: {"description": "The key is missing or wrong."}}
_ACCEPTED: _Answers = {
    202: {"model": Result, "description": "Stored, and not yet scored. Ask again at Location."}
}
_POST_ANSWERS: _Answers = {
    **_ACCEPTED,
    **_NO_KEY,
    409: {"description": "The id is taken by a response with other content."},
    410: {"description": "The speaker has been erased from this run."},
    413: {"description": "The request is too large."},
    429: {"description": f"{MOST_UNSCORED:,} responses are waiting. Retry later."},
}


@router.post("/transcripts", responses=_POST_ANSWERS, response_description="Scored.")
async def post_transcript(visit: Visiting, posted: Transcript, answer: Answer, wait: Wait = 30) -> Result:
    """Score a transcript. Sending the same again returns the same response, and scores nothing twice."""
    limits.check_words(posted.transcript, limits.RESPONSE_WORDS, "the transcript")
    id = await run_in_threadpool(_accept, visit.store, Response(**posted.model_dump()))
    return await _result(visit, id, wait, answer)


@router.post("/recordings", responses=_POST_ANSWERS, response_description="Scored.")
async def post_recording(
    visit: Visiting,
    posted: Annotated[Recording, Form(media_type="multipart/form-data")],
    answer: Answer,
    wait: Wait = 30,
) -> Result:
    """Transcribe and score a recording. Sending the same again returns the same response."""
    id = await run_in_threadpool(_accept_recording, visit.store, posted)
    return await _result(visit, id, wait, answer)


@router.get(
    "/responses/{id:path}",
    responses={**_ACCEPTED, **_NO_KEY, 404: {"description": "There is no such response."}},
    response_description="Scored.",
)
async def get_result(
    visit: Visiting,
    id: Annotated[str, Path(description="The response's id.")],
    answer: Answer,
    wait: Wait = 0,
) -> Result:
    """The current result of any response in the run."""
    return await _result(visit, id, wait, answer)


def _accept_recording(store: Store, posted: Recording) -> str:
    folder = uploads.new_folder(store)
    try:
        audio = uploads.save(folder, posted.audio.filename or "", posted.audio.file)
        return _accept(store, Response(audio=audio, **posted.model_dump(exclude={"audio"})))
    finally:
        shutil.rmtree(folder)


def _accept(store: Store, response: Response) -> str:
    described = (response.form, response.item, response.group)
    if not response.id:
        content = file_hash(response.audio) if response.audio else response.transcript
        whole = repr((content, response.speaker, described))
        response = replace(response, id=hashlib.sha256(whole.encode()).hexdigest()[:20])
    with writing(store):
        known = store.db.execute('SELECT form, item, "group" FROM responses WHERE id = ?', (response.id,))
        if row := known.fetchone():
            if tuple(row) != described or not uploads.is_stored(store, response):
                raise HTTPException(409, f"The id {response.id!r} is taken by a response with other content.")
        elif jobs.unscored(store) >= MOST_UNSCORED:
            raise HTTPException(429, f"{MOST_UNSCORED:,} responses are waiting.", {"Retry-After": "60"})
        elif run.add(store, [response], keep_audio=True).erased:
            raise HTTPException(410, "This speaker has been erased from the run.")
        else:
            store.set_fact(jobs.POSTED, number_of(store, response.id))
    return response.id


async def _result(visit: Visit, id: str, wait: float, answer: Answer) -> Result:
    store, deadline = visit.store, time.monotonic() + wait

    def is_pending() -> bool:
        return bool(store.value("SELECT status FROM responses WHERE id = ?", id) == PENDING)

    if is_pending():
        visit.worker.wake()
    while is_pending() and time.monotonic() < deadline and not store.fact(jobs.TROUBLE):
        await asyncio.sleep(_POLL_SECONDS)
    result = await run_in_threadpool(_described, store, id)
    if result.status == PENDING:
        answer.status_code = 202
        answer.headers["Location"] = f"/api/responses/{quote(id, safe='')}"
    return result


def _described(store: Store, id: str) -> Result:
    evidence = evidence_of(store, number_of(store, id) or 0)
    if evidence is None:
        raise HTTPException(404, f"This run has no response with the id {id!r}.")
    fields: dict[str, object] = {"id": id, "status": evidence.status, "page": f"/responses/{evidence.number}"}
    if evidence.result is None:
        return Result.model_validate(fields | {"reason": store.fact(jobs.TROUBLE) or ""})
    standing = standing_of(store, evidence.number)
    for name in ("score", "source", "reason", "transcript", "path", "signature"):
        fields[name] = getattr(evidence.result, name)
    fields |= {
        "passages": evidence.passages,
        "cluster": evidence.entry.cluster,
        "duplicate_of": evidence.entry.duplicate_of,
        "decision": standing.verdict if standing and standing.final else None,
    }
    return Result.model_validate(fields)
