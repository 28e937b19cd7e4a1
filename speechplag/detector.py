"""Scores responses against a bank of sources. The command line and the server are layers on this."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from speechplag import reasons
from speechplag.alignment.passages import timed_sentences
from speechplag.alignment.prompt_mask import PromptMask
from speechplag.alignment.voices import not_own, other_voices
from speechplag.asr import AsrSettings
from speechplag.classifier import Model, load_model
from speechplag.cohort.background import background_sample, fit_background
from speechplag.cohort.config import BACKGROUND
from speechplag.errors import InputError
from speechplag.features.bank import Bank
from speechplag.features.extraction import measure, why_not_assessed
from speechplag.features.style import (
    ScriptedThreshold,
    StyleModel,
    load_style_model,
    measure_style,
    scripted_threshold,
)
from speechplag.io.banks import read_items, read_sources
from speechplag.io.cache import temporary_folder
from speechplag.io.frames import Frame
from speechplag.io.responses import read_responses
from speechplag.listening import listen
from speechplag.lm.background import Background
from speechplag.records import Item, ItemKind, Measurement, Response, Result, Source, Status, Style
from speechplag.version import __version__

PathLike = str | os.PathLike[str]

_CHUNK = 500
#: The share of scripted answers is estimated from at most this many.
_STYLE_SAMPLE = 4000


class Detector:
    """Compares responses with known sources, and explains each verdict.

    Args:
        sources: A bank's path, a DataFrame, a mapping of id to text, `Source` records, or None for no bank.
        model: A model's path, the name of a shipped one, or a `Model`. None is the default model.
        items: A table's path, a DataFrame, or a mapping of item to prompt or `Item`. It counts for nothing.
        asr_model: The Whisper model. It, `engine` and `device` are as in `asr.AsrSettings`.
        scripted: Also judge whether a response reads like written text.
        thesaurus: Take `wn_lin` from nltk's `lin_thesaurus`, if that is installed.

    Raises:
        SpeechplagError: The bank, the items or the model cannot be read.
    """

    def __init__(
        self,
        sources: PathLike | Frame | Mapping[str, str] | Iterable[Source] | None,
        model: PathLike | Model | None = None,
        items: PathLike | Frame | Mapping[str, str | Item] | None = None,
        *,
        asr_model: str = "base.en",
        engine: str = "fast",
        device: str = "auto",
        scripted: bool = True,
        thesaurus: bool = False,
    ) -> None:
        self.sources = _as_sources(sources)
        self.items = _as_items(items)
        self.asr = AsrSettings(model=asr_model, engine=engine, device=device)
        self.scripted, self._thesaurus = scripted, thesaurus
        self._prepare()
        if model is not None:
            self.model = load_model(os.fspath(model) if isinstance(model, os.PathLike) else model)

    def _prepare(self) -> None:
        self._bank = Bank(self.sources, thesaurus=self._thesaurus) if self.sources else None
        self._prompts = PromptMask(self.items)

    def __getstate__(self) -> dict[str, object]:
        # The indexes are in the cache, where the copy finds them again.
        return {name: value for name, value in vars(self).items() if name not in ("_bank", "_prompts")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._prepare()

    @cached_property
    def _style_model(self) -> StyleModel:
        return self.model.style or load_style_model()

    @cached_property
    def model(self) -> Model:
        return load_model(None)

    @property
    def signature(self) -> str:
        """Everything besides the response, its recognizer and the background that a verdict depends on."""
        return self._signature(None)

    def check(self, path: PathLike, *, item: str = "") -> Result:
        """Score one recording or `.txt` transcript, as an answer to `item`.

        Returns:
            The verdict with its evidence. An unreadable recording has the status `error`.

        Raises:
            SpeechplagError: The recognizer cannot be loaded.
        """
        path = Path(path)
        if path.suffix.lower() == ".txt":
            [read] = read_responses([path], unpack_to=None).responses
            response = Response(read.id, transcript=read.transcript, item=item, error=read.error)
        else:
            response = Response(path.stem, audio=path, item=item)
        return self.check_many([response])[0]

    def check_text(self, text: str, *, item: str = "") -> Result:
        """Score the transcript `text` as an answer to `item`, and return the verdict with its evidence."""
        return self.check_many([Response("text", transcript=text, item=item)])[0]

    def check_many(
        self,
        responses: Iterable[Response | PathLike] | Frame,
        *,
        refine: bool = True,
        background: Background | None = None,
        scripted_threshold: ScriptedThreshold | None = None,
    ) -> list[Result]:
        """Score a batch of responses against the bank.

        Args:
            responses: A DataFrame, `Response` records, or paths of recordings, folders, ZIPs and tables.
            refine: Learn from the batch itself, if it is large enough, what is common phrasing and how
                many answers are scripted.
            background: What `fit_background` learnt from another batch, to use instead.
            scripted_threshold: Likewise, from `fit_scripted_threshold`.

        Returns:
            One result for each response, in order.

        Raises:
            SpeechplagError: An input cannot be read as a whole, or the recognizer cannot be loaded.
        """
        with temporary_folder() as unpacked:
            batch = self._transcribed(list(_as_responses(responses, unpacked)))
        if background is None and refine:
            background = self.fit_background(batch)
        measurements = self.measure(batch, background)
        scores = self.model.score([measurement.features for measurement in measurements]).tolist()
        styles = [self._style(*pair) for pair in zip(batch, measurements, strict=True)]
        threshold = scripted_threshold or self._threshold(batch if refine else [], styles)
        signature = self._signature(background)
        rows = zip(batch, measurements, scores, styles, strict=True)
        return [self._result(*row, threshold, signature) for row in rows]

    def fit_scripted_threshold(self, responses: Sequence[Response]) -> ScriptedThreshold:
        """The threshold for `scripted` that suits this batch, and the share of scripted answers in it."""
        sample = _sample(responses, _STYLE_SAMPLE)
        measurements = measure(sample, None, self._prompts, None, paper=False)
        return self._threshold(sample, list(map(self._style, sample, measurements, strict=True)))

    def fit_background(self, responses: Sequence[Response]) -> Background | None:
        """What is common phrasing in this batch, or None if it has too few speakers to tell."""
        if len(responses) < BACKGROUND.min_speakers:
            return None
        sample = _sample(responses, BACKGROUND.max_responses)
        usable = [
            (r, u) for r in sample if not why_not_assessed(r, u := self._prompts.utterance(r), self._prompts)
        ]
        return fit_background(
            [response.id for response, _ in usable],
            [response.person for response, _ in usable],
            [utterance for _, utterance in usable],
            self._bank.index if self._bank else None,
        )

    def _transcribed(self, responses: list[Response]) -> list[Response]:
        waiting = [
            Response(str(i), audio=response.audio)
            for i, response in enumerate(responses)
            if response.audio and not response.heard and not response.error
        ]
        for done in listen(waiting, self.asr) if waiting else ():
            responses[int(done.id)] = replace(responses[int(done.id)], heard=done.heard)
        return responses

    def measure(
        self, responses: Sequence[Response], background: Background | None = None, *, paper: bool = True
    ) -> list[Measurement]:
        """Features and passages of responses that need no more listening, without a verdict."""
        chunks = (responses[start : start + _CHUNK] for start in range(0, len(responses), _CHUNK))
        return [
            each
            for chunk in chunks
            for each in measure(chunk, self._bank, self._prompts, background, paper=paper)
        ]

    def _style(self, response: Response, measured: Measurement) -> Style | None:
        if not self.scripted or measured.unscorable:
            return None
        style = measure_style(
            response.text,
            ignored=[*measured.task_words, *not_own(response)],
            delivery=response.heard.delivery if response.heard else None,
            model=self._style_model,
        )
        if style is None or response.heard is None:
            return style
        return replace(style, sentences=timed_sentences(style.sentences, response))

    def _may_be_scripted(self, response: Response) -> bool:
        return self._prompts.kind(response.item) == ItemKind.OPEN

    def _threshold(self, responses: Sequence[Response], styles: Sequence[Style | None]) -> ScriptedThreshold:
        pairs = zip(responses, styles, strict=False)
        scores = [style.score for response, style in pairs if style and self._may_be_scripted(response)]
        return scripted_threshold(scores, self._style_model)

    def _result(
        self,
        response: Response,
        measured: Measurement,
        score: float,
        style: Style | None,
        threshold: ScriptedThreshold,
        signature: str,
    ) -> Result:
        is_compared = self._bank is not None and not measured.unscorable
        if measured.unscorable:
            status, reason = Status.ERROR if response.fault else Status.UNSCORABLE, measured.unscorable
        elif is_compared and self.model.flags(score, bool(measured.passages)):
            status, reason = Status.FLAGGED, reasons.flagged(measured)
        elif style and style.score >= threshold.threshold and self._may_be_scripted(response):
            status, reason = Status.SCRIPTED, reasons.SCRIPTED
        elif is_compared:
            status, reason = Status.CLEAR, reasons.NO_SOURCE
        else:
            status, reason = Status.UNSCORABLE, reasons.NOTHING_TO_COMPARE
        recognizer = response.heard.recognizer if response.heard else ""
        others = tuple(other_voices(response))
        return Result(
            id=response.id,
            status=status,
            score=score if is_compared else None,
            source=measured.source if status == Status.FLAGGED else "",
            reason=reasons.with_other_voice(reason, bool(others)),
            transcript=response.text,
            passages=measured.passages,
            coverage=measured.coverage,
            features=measured.features,
            path=self.model.explain(measured.features) if is_compared else (),
            signature=f"{signature}|asr:{recognizer or 'none'}",
            assessable=not measured.unscorable,
            style=style,
            task_words=measured.task_words,
            other_voices=others,
        )

    def _signature(self, background: Background | None) -> str:
        parts = {
            "speechplag": __version__,
            "bank": self._bank.signature if self._bank else "none",
            "features": self._bank.settings if self._bank else "none",
            "items": self._prompts.signature,
            "background": background.signature if background else "prior",
            "model": self.model.signature,
            "style": self._style_model.digest if self.scripted else "none",
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())


def _as_sources(sources: PathLike | Frame | Mapping[str, str] | Iterable[Source] | None) -> list[Source]:
    if isinstance(sources, str | os.PathLike | Frame):
        return read_sources(sources)
    if sources is not None and hasattr(sources, "items"):  # A mapping, or a pandas Series.
        return [Source(str(name), text) for name, text in sources.items()]
    records = list(sources or ())
    if not all(isinstance(record, Source) for record in records):
        raise InputError("give the sources as a path, a mapping of id to text, or Source records")
    return records


def _as_responses(inputs: Iterable[Response | PathLike] | Frame, unpack_to: Path) -> Iterator[Response]:
    for each in [inputs] if isinstance(inputs, str | os.PathLike | Frame) else inputs:
        if isinstance(each, Response):
            yield each
        else:
            yield from read_responses(each, unpack_to=unpack_to).responses


def _as_items(items: PathLike | Frame | Mapping[str, str | Item] | None) -> dict[str, Item]:
    if isinstance(items, str | os.PathLike | Frame):
        return read_items(items)
    given = () if items is None else items.items()
    return {str(name): Item(item) if isinstance(item, str) else item for name, item in given}


def _sample(responses: Sequence[Response], size: int) -> list[Response]:
    chosen = set(background_sample(response.id for response in responses)[:size])
    return sorted((each for each in responses if each.id in chosen), key=lambda response: response.id)
