"""Decodes any recording that FFmpeg can read into samples at 16 kHz."""

import io
import mmap
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from speechplag.channels import Channel, Samples, distinct_channels, mix
from speechplag.errors import AudioError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

SAMPLE_RATE = 16_000
LONGEST_MINUTES = 60
#: All channels are held until they are mixed, so their total length is limited too.
MOST_CHANNEL_MINUTES = 240

# A jump in timestamps this long is a silence that the recorder left out; a longer one is a new clock.
_GAP_SECONDS = (0.1, 600.0)


def load_audio(path: str | os.PathLike[str]) -> Samples:
    """Decode a recording. Of a damaged file, what can be read is returned.

    Args:
        path: Any audio or video file that FFmpeg reads. Its content decides the format, not its name.

    Returns:
        Mono float32 samples at 16 kHz, from -1 to 1.

    Raises:
        AudioError: The file is unreadable, holds no sound, or is longer than `LONGEST_MINUTES`.
    """
    return mix([channel.samples for channel in load_channels(path)])


def load_channels(path: str | os.PathLike[str]) -> list[Channel]:
    """Like `load_audio`, but channels that hold different speech are kept apart."""
    import av

    try:
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise AudioError("the file is empty")
            parts: list[list[Channel]] = []
            for link in _links(file):
                with _opened(link) as container:
                    tracks = _decode(container, earlier=sum(len(part[0].samples) for part in parts))
                parts.append(distinct_channels(_side_by_side(tracks)))
    except av.FFmpegError as error:
        raise AudioError(f"the file is not a recording, or is damaged ({error.strerror})") from error
    except OSError as error:
        raise AudioError(f"the file cannot be read ({error.strerror})") from error
    if len(parts) == 1:
        return parts[0]
    # The channels of recordings that were joined have nothing to do with each other.
    return [Channel(1, np.concatenate([mix([channel.samples for channel in part]) for part in parts]))]


def _links(file: io.BufferedReader) -> Iterator[BinaryIO]:
    """The file, or each of several Ogg recordings joined in it: FFmpeg stops where their format changes."""
    if not file.peek(4).startswith(b"OggS"):
        yield file
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # A page of type 2 opens a stream, and the streams of one recording open together.
        pages = [(page.start(), page[1] == b"\2") for page in re.finditer(rb"OggS\0([\0-\7])", data)]
        starts = [start for (_, opened), (start, opens) in pairwise(pages) if opens and not opened]
        for start, end in pairwise([0, *starts, len(data)]):
            yield io.BytesIO(data[start:end]) if starts else file


def _opened(file: BinaryIO) -> InputContainer:
    import av

    # Before version 19, PyAV fails on tags that are not UTF-8 unless told otherwise.
    tags: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    # With no protocol allowed, a playlist cannot make FFmpeg open other files or addresses.
    return av.open(file, "r", container_options={"protocol_whitelist": "none"}, **tags)


class _Track:
    """One audio stream, resampled as it arrives. Its rate and channel count may change midway."""

    def __init__(self, origin: float) -> None:
        self.pieces: list[tuple[int, Samples]] = []
        self.length = 0
        self.channels = 0
        self._format: tuple[str, str, int] | None = None
        self._next_time = origin

    def add(self, frame: AudioFrame) -> None:
        import av

        gap = 0.0 if frame.time is None else frame.time - self._next_time
        skipped = _GAP_SECONDS[0] < gap < _GAP_SECONDS[1]
        self._next_time += gap + frame.samples / frame.sample_rate
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if skipped or form != self._format:
            self.finish()
            self.length += round(gap * SAMPLE_RATE) if skipped else 0
            # Interleaved, because PyAV cannot hand over more than seven separate planes.
            self._resampler = av.AudioResampler("flt", frame.layout, SAMPLE_RATE, frame_size=SAMPLE_RATE)
            self._format = form
            self.channels = max(self.channels, frame.layout.nb_channels)
        frame.pts = None
        self._keep(self._resampler.resample(frame))

    def finish(self) -> None:
        if self._format is not None:
            self._keep(self._resampler.resample(None))
            self._format = None

    def _keep(self, frames: list[AudioFrame]) -> None:
        for frame in frames:
            piece = np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1).T
            self.pieces.append((self.length, np.nan_to_num(piece, posinf=0, neginf=0)))
            self.length += frame.samples


def _decode(container: InputContainer, earlier: int) -> list[_Track]:
    if not container.streams.audio:
        raise AudioError("the file has no sound track")
    origin = (container.start_time or 0) / 1e6
    # A track that FFmpeg has no decoder for, such as an iPhone's spatial sound, can crash PyAV if it is read.
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    tracks = {stream.index: _Track(origin) for stream in streams}
    for index, frame in _readable_frames(container, streams) if streams else ():
        tracks[index].add(frame)
        _check_length(list(tracks.values()), earlier)
    for track in tracks.values():
        track.finish()
    if not any(track.pieces for track in tracks.values()):
        raise AudioError("the file holds no sound that can be decoded")
    return list(tracks.values())


def _readable_frames(
    container: InputContainer, streams: list[AudioStream]
) -> Iterator[tuple[int, AudioFrame]]:
    import av

    try:
        for packet in container.demux(*streams):
            assert packet.stream is not None
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue
            yield from ((packet.stream.index, frame) for frame in frames if isinstance(frame, av.AudioFrame))
    except av.FFmpegError:
        return  # The upload was cut short.


def _check_length(tracks: list[_Track], earlier: int) -> None:
    minutes = (earlier + max(track.length for track in tracks)) / SAMPLE_RATE / 60
    if minutes > LONGEST_MINUTES + 0.1:
        raise AudioError(f"the recording is longer than {LONGEST_MINUTES} minutes; split it into responses")
    if minutes * sum(track.channels for track in tracks) > MOST_CHANNEL_MINUTES + 1:
        raise AudioError(
            f"the recording's channels add up to more than {MOST_CHANNEL_MINUTES} minutes; save it as mono"
        )


def _side_by_side(tracks: list[_Track]) -> Samples:
    """(channels, samples) of all tracks. A part in mono goes to each of its track's channels."""
    channels = np.zeros((sum(t.channels for t in tracks), max(t.length for t in tracks)), np.float32)
    first = 0
    for track in tracks:
        while track.pieces:
            start, piece = track.pieces.pop()
            width = track.channels if len(piece) == 1 else len(piece)
            channels[first : first + width, start : start + piece.shape[1]] = piece
        first += track.channels
    # Floating-point files may be scaled like integers.
    channels /= max(1.0, float(channels.max()), -float(channels.min()))
    return channels
