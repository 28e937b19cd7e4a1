"""The HTTP API, by which an exam platform has responses scored."""

import asyncio
import hashlib
import json
import time
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Path, Query, UploadFile
from fastapi import Response as HttpResponse
from fastapi.concurrency import run_in_threadpool
from fastapi.params import Form
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, Json

from speechplag import run
from speechplag.identity import id_key
from speechplag.io import limits
from speechplag.io.private import scratch_folder
from speechplag.listening import file_hash
from speechplag.records import Response
from speechplag.review import uploads
from speechplag.review.dependencies import Context
from speechplag.run import PENDING, Store
from speechplag.run.steps.intake import change_of
from speechplag.run.store import changes, intake, jobs
from speechplag.run.store.evidence import evidence_of, number_of
from speechplag.run.store.facts import Fact

MOST_UNSCORED = 50_000
MOST_COLUMNS = 200
_POLL_SECONDS = 0.02
_Verdict = Literal["plagiarized", "not_plagiarized"]

# The middleware has checked the key already. This puts the scheme into the OpenAPI document.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer())])
Wait = Annotated[float, Query(ge=0, le=120, description="How many seconds to wait for the result.")]


_ONE_LINE = r"^[^\x00-\x1f]*$"
_Name = Annotated[str, Field(min_length=1, max_length=100, pattern=_ONE_LINE)]
_Cell = Annotated[str, Field(max_length=500, pattern=_ONE_LINE)]
_Fields = Annotated[dict[_Name, _Cell], Field(max_length=50)]


def _label(description: str) -> Any:
    return Field("", max_length=500, pattern=_ONE_LINE, description=description)


class Posted(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = _label("Your id for the response. Without one, the id is a hash of all that you send.")
    speaker: str = _label("The candidate. Their attempts at one item are never held against each other.")
    form: str = _label("The test form.")
    item: str = _label("The task, as named in the run's table of prompts.")
    group: str = _label("For fairness reports. It never reaches the detector.")
    extra: _Fields = Field(
        {},
        description="Your own fields, such as the centre. They become columns, and never reach the detector.",
    )


class Transcript(Posted):
    transcript: str = Field(description=f"The words, at most {limits.RESPONSE_WORDS:,}.")


class Recording(Posted):
    audio: UploadFile = Field(description="The recording, in any format that FFmpeg reads.")
    extra: Json[_Fields] = Field(
        "{}", validate_default=True, description="Your own fields, as a JSON object."
    )  # type: ignore[assignment]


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


class ApiChange(BaseModel):
    """Where a response stands. A flag is a reason to listen, and `decision` is what a person found."""

    __qualname__ = "Change"
    model_config = ConfigDict(title="Change")

    id: str = Field(description="The response's id.")
    status: Literal["pending", "flagged", "shared", "scripted", "clear", "unscorable", "error"] = Field(
        description="A clear or scripted response becomes shared if a later one has the same wording."
    )
    score: float | None = Field(None, description="The probability of recitation, at the run's prevalence.")
    scripted: float | None = Field(None, description="How much it reads like written text, from 0 to 1.")
    source: str = Field("", description="The source that a flagged response follows.")
    cluster: str = Field("", description="The cluster of speakers who share its wording.")
    partners: dict[str, Literal["wording", "recording", "own answer"]] = Field(
        {}, description="The ids of the responses that it has something in common with, and what that is."
    )
    reason: str = Field("", description="The status in words. While pending, any fault that delays scoring.")
    review: bool = Field(False, description="Whether it is picked for review.")
    duplicate_of: str = Field("", description="The earlier response with the same recording.")
    decision: _Verdict | None = Field(None, description="The supervisor's final call, once there is one.")
    rating: _Verdict | None = Field(
        None, description="What the raters agree on, while there is no such call."
    )
    decision_reason: str = Field("", description="The reason that was given for the one or the other.")
    candidate_decision: _Verdict | None = Field(None, description="A supervisor's call on the speaker.")
    speaker: str = Field("", description="As it was given.")
    form: str = Field("", description="As it was given.")
    item: str = Field("", description="As it was given.")
    group: str = Field("", description="As it was given.")
    extra: dict[str, str] = Field({}, description="Your own fields or columns.")
    page: str = Field(description="The path of its page in the review app.")


class ApiResult(ApiChange):
    """All that is known of a response: the fields of a Change, and the evidence."""

    __qualname__ = "Result"
    model_config = ConfigDict(title="Result")

    transcript: str = Field("", description="The words that were scored.")
    passages: list[ApiPassage] = Field([], description="The evidence.")
    path: list[str] = Field([], description="The model's steps, in plain words.")
    signature: str = Field("", description="The versions of all that the result depends on.")


class ApiChanges(BaseModel):
    """One page of the responses that have changed."""

    __qualname__ = "Changes"
    model_config = ConfigDict(title="Changes")

    changes: list[ApiChange] = Field(description="Each response as it is now, by its latest change.")
    cursor: int = Field(description="Send this to get what follows, now or later.")
    more: bool = Field(description="Whether another page is ready.")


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


@router.get("/changes", responses={401: _REPLIES[401]}, response_description="A page of changes.")
def list_changes(
    context: Context,
    cursor: Annotated[
        int, Query(ge=0, lt=2**63, description="From the last page. 0 lists the whole run.")
    ] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most responses on a page.")] = 200,
) -> ApiChanges:
    """The responses whose result, partners or decision have changed since the cursor."""
    store = context.store
    with store.snapshot():
        if cursor > changes.latest(store):
            raise HTTPException(422, "This run has not come as far as that cursor. Start again from 0.")
        changed = changes.since(store, cursor, limit + 1)
        numbers = list(changed)[:limit]
        listed = list(map(ApiChange.model_validate, _states(store, numbers)))
    return ApiChanges(
        changes=listed, cursor=changed[numbers[-1]] if numbers else cursor, more=len(changed) > limit
    )


def _states(store: Store, numbers: list[int]) -> list[dict[str, Any]]:
    return [state | {"page": f"/responses/{state['number']}"} for state in changes.states(store, numbers)]


def _accept_recording(store: Store, posted: Recording) -> str:
    with scratch_folder(store.folder) as folder:
        audio = uploads.save(folder, posted.audio.filename or "", posted.audio.file)
        return _accept(store, Response(audio=audio, **posted.model_dump(exclude={"audio"})))


def _accept(store: Store, response: Response) -> str:
    form, item, group = response.form, response.item, response.group
    if not response.id:
        content = file_hash(response.audio) if response.audio else response.transcript
        whole = repr((content, response.speaker, (form, item, group), *sorted(response.extra.items())))
        response = replace(response, id=hashlib.sha256(whole.encode()).hexdigest()[:20])
    with store.transaction():
        if old := intake.stored(store, response.id):
            is_same = (old["form"], old["group"]) == (form, group) and _has_fields(old["extra"], response)
            if change_of(store, response, old) or not is_same:
                raise HTTPException(409, f"The id {response.id!r} is taken by a response with other content.")
        elif jobs.unscored(store) >= MOST_UNSCORED:
            raise HTTPException(429, f"{MOST_UNSCORED:,} responses are waiting.", {"Retry-After": "60"})
        elif response.extra and _is_too_wide(store, response):
            raise HTTPException(422, f"A run takes at most {MOST_COLUMNS} different fields of your own.")
        elif run.add(store, [response], keep_audio=True).erased:
            raise HTTPException(410, "This speaker has been erased from the run.")
        else:
            store.set_fact(Fact.LATEST_POSTED, number_of(store, response.id))
    return response.id


def _has_fields(stored: str, response: Response) -> bool:
    cells = {(id_key(name), cell) for name, cell in json.loads(stored).items()}
    return cells.issuperset((id_key(name), cell) for name, cell in response.extra.items())


def _is_too_wide(store: Store, response: Response) -> bool:
    known = set(map(id_key, store.list_fact(Fact.EXTRA_COLUMNS)))
    return len(known | set(map(id_key, response.extra))) > max(MOST_COLUMNS, len(known))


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
    with store.snapshot():
        evidence = evidence_of(store, number_of(store, id) or 0)
        if evidence is None:
            raise HTTPException(404, f"This run has no response with the id {id!r}.")
        [fields] = _states(store, [evidence.number])
    if evidence.result is None:
        return ApiResult.model_validate(fields | {"reason": store.fact(Fact.SCORING_TROUBLE) or ""})
    fields |= {name: getattr(evidence.result, name) for name in ("transcript", "path", "signature")}
    return ApiResult.model_validate(fields | {"passages": evidence.passages})
