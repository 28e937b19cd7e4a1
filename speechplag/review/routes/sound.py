"""A response's recording and its waveform. With `copy`, they are of the other speaker who handed it in."""

import re
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response

from speechplag.errors import AudioError
from speechplag.review.dependencies import Context, Number
from speechplag.review.playback import Playback
from speechplag.review.routes.rating import evidence_or_404, other_speakers_copy
from speechplag.run.store.evidence import is_playable

router = APIRouter()


@router.get("/responses/{number}/audio.wav")
def audio(
    context: Context, number: Number, copy: bool = False, range: Annotated[str, Header()] = ""
) -> Response:
    wav = _playback(context, number, copy).wav
    size, headers = len(wav), {"Accept-Ranges": "bytes"}
    wanted = re.fullmatch(r"bytes=(?=.*\d)(\d{0,18})-(\d{0,18})", range)
    if wanted is None:
        return Response(wav, 200, headers, "audio/wav")
    first, last = wanted.groups()
    start = int(first) if first else max(0, size - int(last))
    end = min(size, int(last) + 1) if first and last else size
    if start >= end:
        return Response(None, 416, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return Response(wav[start:end], 206, headers, "audio/wav")


@router.get("/responses/{number}/waveform.svg")
def waveform(context: Context, number: Number, copy: bool = False) -> Response:
    return Response(_playback(context, number, copy).waveform, media_type="image/svg+xml")


def _playback(context: Context, number: int, copy: bool) -> Playback:
    evidence = evidence_or_404(context, number)
    response = other_speakers_copy(context.store, evidence) if copy else evidence.response
    if not (response and response.audio and response.heard and is_playable(response)):
        raise HTTPException(410, "This response has no recording that can be played.")
    try:
        return context.services.decoder.playback(response.audio, response.heard.audio_hash)
    except AudioError as error:
        raise HTTPException(410, str(error)) from error
