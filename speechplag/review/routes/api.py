"""The HTTP API, by which an exam platform has responses scored."""

import asyncio
import hashlib
import shutil
import time
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Path, Query, UploadFile
from fastapi import Response as HttpResponse
from fastapi.concurrency import run_in_threadpool
from fastapi.params import Form
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from speechplag import run
from speechplag.io import limits
from speechplag.listening import file_hash
from speechplag.records import Response
from speechplag.review import uploads
from speechplag.review.dependencies import Context
from speechplag.run import PENDING, Store
from speechplag.run.steps.intake import change_of
from speechplag.run.store import intake, jobs
from speechplag.run.store.decisions import standing_of
from speechplag.run.store.evidence import evidence_of, number_of
from speechplag.run.store.facts import Fact

MOST_UNSCORED = 50_000
_POLL_SECONDS = 0.05

# The middleware has checked the key already. This puts the scheme into the OpenAPI document.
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


class ApiPassage(BaseModel):
    """A stretch of the transcript that follows another text."""

    # Clients are generated from the name in the OpenAPI document.
    __qualname__ = "Passage"
    model_config = ConfigDict(title="Passage", from_attributes=True)

    source: str = Field(description="The other text: the id of a source, a response or a cluster.")
    text: str = Field(description="The passage as the candidate said it.")
    source_text: str = Field(description="The passage as the other text has it.")
    start: int = Field(description="Its first character in the transcript, counted in code points.")
    end: int = Field(description="The character after its last.")
    start_time: float | None = Field(description="Its start in the recording, in seconds.")
    end_time: float | None = Field(description="Its end in the recording.")
    bits: float = Field(description="How improbable the agreement is by chance.")


class ApiResult(BaseModel):
    """What is known of a response. A flag is a reason to listen, and `decision` is what a person found."""

    __qualname__ = "Result"
    model_config = ConfigDict(title="Result")

    id: str = Field(description="The response's id.")
    status: Literal["pending", "flagged", "shared", "scripted", "clear", "unscorable", "error"] = Field(
        description="A clear response becomes shared if a later one has the same wording."
    )
    score: float | None = Field(None, description="The probability of recitation, at the run's prevalence.")
    scripted: float | None = Field(None, description="How much it reads like written text, from 0 to 1.")
    source: str = Field("", description="The source that a flagged response follows.")
    cluster: str = Field("", description="The cluster of speakers who share its wording.")
    reason: str = Field("", description="The status in words. While pending, any fault that delays scoring.")
    transcript: str = Field("", description="The words that were scored.")
    passages: list[ApiPassage] = Field([], description="The evidence.")
    path: list[str] = Field([], description="The model's steps, in plain words.")
    duplicate_of: str = Field("", description="The earlier response with the same recording.")
    signature: str = Field("", description="The versions of all that the result depends on.")
    decision: Literal["plagiarized", "not_plagiarized"] | None = Field(
        None, description="The supervisor's final call, once there is one."
    )
    page: str = Field(description="The path of its page in the review app.")


_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"model": ApiResult, "description": "Scored."},
    202: {"model": ApiResult, "description": "Stored, and not yet scored. Ask again at Location."},
    401: {"description": "The key is missing or wrong."},
}
_POST_REPLIES = _REPLIES | {
    409: {"description": "The id is taken by a response with other content."},
    410: {"description": "The speaker has been erased from this run."},
    413: {"description": "The request is too large."},
    429: {"description": f"{MOST_UNSCORED:,} responses are waiting. Retry later."},
}


@router.post("/transcripts", responses=_POST_REPLIES)
async def post_transcript(context: Context, posted: Transcript, wait: Wait = 30) -> HttpResponse:
    """Score a transcript. Sending the same again returns the same response, and scores nothing twice."""
    limits.check_words(posted.transcript, limits.RESPONSE_WORDS, "the transcript")
    id = await run_in_threadpool(_accept, context.store, Response(**posted.model_dump()))
    return await _result(context, id, wait)


@router.post("/recordings", responses=_POST_REPLIES)
async def post_recording(
    context: Context, posted: Annotated[Recording, Form(media_type="multipart/form-data")], wait: Wait = 30
) -> HttpResponse:
    """Transcribe and score a recording. Sending the same again returns the same response."""
    id = await run_in_threadpool(_accept_recording, context.store, posted)
    return await _result(context, id, wait)


@router.get("/responses/{id:path}", responses=_REPLIES | {404: {"description": "There is no such response."}})
async def get_result(
    context: Context, id: Annotated[str, Path(description="The response's id.")], wait: Wait = 0
) -> HttpResponse:
    """The current result of any response in the run."""
    return await _result(context, id, wait)


def _accept_recording(store: Store, posted: Recording) -> str:
    folder = uploads.new_folder(store)
    try:
        audio = uploads.save(folder, posted.audio.filename or "", posted.audio.file)
        return _accept(store, Response(audio=audio, **posted.model_dump(exclude={"audio"})))
    finally:
        shutil.rmtree(folder)


def _accept(store: Store, response: Response) -> str:
    form, item, group = response.form, response.item, response.group
    if not response.id:
        content = file_hash(response.audio) if response.audio else response.transcript
        whole = repr((content, response.speaker, (form, item, group)))
        response = replace(response, id=hashlib.sha256(whole.encode()).hexdigest()[:20])
    with store.transaction():
        if old := intake.stored(store, response.id):
            if change_of(store, response, old) or (old["form"], old["group"]) != (form, group):
                raise HTTPException(409, f"The id {response.id!r} is taken by a response with other content.")
        elif jobs.unscored(store) >= MOST_UNSCORED:
            raise HTTPException(429, f"{MOST_UNSCORED:,} responses are waiting.", {"Retry-After": "60"})
        elif run.add(store, [response], keep_audio=True).erased:
            raise HTTPException(410, "This speaker has been erased from the run.")
        else:
            store.set_fact(Fact.LATEST_POSTED, number_of(store, response.id))
    return response.id


async def _result(context: Context, id: str, wait: float) -> HttpResponse:
    store, deadline = context.store, time.monotonic() + wait

    def is_pending() -> bool:
        stored = intake.stored(store, id)
        return stored is not None and stored["status"] == PENDING

    if is_pending():
        context.services.worker.wake()
    while is_pending() and time.monotonic() < deadline and not store.fact(Fact.SCORING_TROUBLE):
        await asyncio.sleep(_POLL_SECONDS)
    result = await run_in_threadpool(_described, store, id)
    reply = HttpResponse(result.model_dump_json(), media_type="application/json")
    if result.status == PENDING:
        reply.status_code = 202
        reply.headers["Location"] = f"/api/responses/{quote(id, safe='')}"
    return reply


def _described(store: Store, id: str) -> ApiResult:
    evidence = evidence_of(store, number_of(store, id) or 0)
    if evidence is None:
        raise HTTPException(404, f"This run has no response with the id {id!r}.")
    fields: dict[str, object] = {"id": id, "status": evidence.status, "page": f"/responses/{evidence.number}"}
    if evidence.result is None:
        return ApiResult.model_validate(fields | {"reason": store.fact(Fact.SCORING_TROUBLE) or ""})
    standing = standing_of(store, evidence.number)
    for name in ("score", "scripted", "source", "reason", "transcript", "path", "signature"):
        fields[name] = getattr(evidence.result, name)
    fields |= {
        "passages": evidence.passages,
        "cluster": evidence.entry.cluster,
        "duplicate_of": evidence.entry.duplicate_of,
        "decision": standing.verdict if standing and standing.final else None,
    }
    return ApiResult.model_validate(fields)
