"""Scores responses against a bank of sources. The command line and the server are layers on this."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.matching import all_matches, shortlists
from speechplag.alignment.passages import passages_of, timed
from speechplag.alignment.prompt_mask import PromptMask
from speechplag.asr import AsrSettings
from speechplag.classifier import Model, load_model
from speechplag.cohort.background import background_sample, fit_background
from speechplag.cohort.config import BACKGROUND
from speechplag.errors import InputError
from speechplag.features import delivery, passage, similarity
from speechplag.features.bank import Bank
from speechplag.io.banks import read_items, read_sources
from speechplag.io.responses import read_responses
from speechplag.listening import listen
from speechplag.lm.assessable import why_unscorable
from speechplag.lm.background import Background
from speechplag.lm.utterance import Utterance
from speechplag.records import Measurement, Response, Result, Source, Status
from speechplag.text.encoding import Integers
from speechplag.version import __version__

PathLike = str | os.PathLike[str]

_NOTHING_TO_COMPARE = "nothing to compare with: no sources, and no other speakers"

FEATURE_FAMILIES: dict[str, dict[str, str]] = {
    "bleu": similarity.BLEU_FEATURES,
    "lsa": similarity.LSA_FEATURES,
    "wordnet": similarity.WORDNET_FEATURES,
    "passage": passage.FEATURES,
    "delivery": delivery.FEATURES,
}

_CHUNK = 500


class Detector:
    """Compares responses with known sources, and explains each verdict.

    Args:
        sources: A bank's path, a mapping of id to text, `Source` records, or None for no bank.
        model: A model's path, the name of a shipped one, or a `Model`. None is the default model.
        items: A table's path, or a mapping of item to prompt. That text counts for nothing.
        asr_model: The Whisper model. It, `engine` and `device` are as in `asr.AsrSettings`.
        thesaurus: Take `wn_lin` from nltk's `lin_thesaurus`, if that is installed.

    Raises:
        SpeechplagError: The bank, the items or the model cannot be read.
    """

    def __init__(
        self,
        sources: PathLike | Mapping[str, str] | Iterable[Source] | None,
        model: PathLike | Model | None = None,
        items: PathLike | Mapping[str, str] | None = None,
        *,
        asr_model: str = "base.en",
        engine: str = "fast",
        device: str = "auto",
        thesaurus: bool = False,
    ) -> None:
        self.sources = _as_sources(sources)
        self.items = dict(read_items(Path(items)) if isinstance(items, str | os.PathLike) else items or {})
        self.asr = AsrSettings(model=asr_model, engine=engine, device=device)
        self._bank = Bank(self.sources, thesaurus=thesaurus) if self.sources else None
        self._prompts = PromptMask(self.items)
        if model is not None:
            self.model = load_model(os.fspath(model) if isinstance(model, os.PathLike) else model)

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
        responses: Iterable[Response | PathLike],
        *,
        refine: bool = True,
        background: Background | None = None,
    ) -> list[Result]:
        """Score a batch of responses against the bank.

        Args:
            responses: `Response` records, or paths of recordings, folders, ZIPs and tables.
            refine: Learn what is common phrasing from the batch itself, if it is large enough.
            background: What `fit_background` learnt from another batch, to use instead.

        Returns:
            One result for each response, in order.

        Raises:
            SpeechplagError: An input cannot be read as a whole, or the recognizer cannot be loaded.
        """
        with TemporaryDirectory() as unpacked:
            batch = self._transcribed(list(_as_responses(responses, Path(unpacked))))
        if background is None and refine:
            background = self.fit_background(batch)
        measurements = self.measure(batch, background)
        scores = self.model.score([measurement.features for measurement in measurements]).tolist()
        signature = self._signature(background)
        return [self._result(*row, signature) for row in zip(batch, measurements, scores, strict=True)]

    def fit_background(self, responses: Sequence[Response]) -> Background | None:
        """What is common phrasing in this batch, or None if it has too few speakers to tell."""
        if len(responses) < BACKGROUND.min_speakers:
            return None
        chosen = set(background_sample(response.id for response in responses))
        sample = sorted((r for r in responses if r.id in chosen), key=lambda response: response.id)
        usable = [(r, u) for r in sample if not why_unscorable(u := self._prompts.utterance(r))]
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
        measurements: list[Measurement] = []
        # The paper's kernels release the interpreter, so they run beside the alignment.
        with ThreadPoolExecutor(1) as pool:
            for start in range(0, len(responses), _CHUNK):
                chunk = responses[start : start + _CHUNK]
                utterances = [self._prompts.utterance(response).against(background) for response in chunk]
                if self._bank is None:
                    measurements += map(_unmatched, chunk, utterances)
                    continue
                index = self._bank.index
                rows = pool.submit(self._bank.paper_features, utterances) if paper else None
                longest = max(len(utterance.codes) for utterance in utterances)
                windows = shortlists(index, utterances, _shortlist_size(longest))
                known = [self._prompts.covers(response.item) for response in chunk]
                matched = [
                    _matched(self._bank, *row) for row in zip(chunk, utterances, windows, known, strict=True)
                ]
                if rows is not None:
                    matched = list(map(_with_paper_features, matched, rows.result().tolist()))
                measurements += matched
        return measurements

    def _result(self, response: Response, measured: Measurement, score: float, signature: str) -> Result:
        heard = response.heard
        recognizer = heard.recognizer if heard and heard.recognizer else "none"
        result = Result(
            id=response.id,
            status=Status.UNSCORABLE,
            reason=measured.unscorable,
            transcript=response.text,
            features=measured.features,
            signature=f"{signature}|asr:{recognizer}",
        )
        if error := _error(response):
            return replace(result, status=Status.ERROR, reason=error)
        if measured.unscorable:
            return result
        if self._bank is None:
            return replace(result, reason=_NOTHING_TO_COMPARE, assessable=True)
        flagged = bool(self.model.flags(score, bool(measured.passages)))
        return replace(
            result,
            status=Status.FLAGGED if flagged else Status.CLEAR,
            score=float(score),
            source=measured.source if flagged else "",
            reason=_describe(measured) if flagged else "no source is followed closely enough to flag",
            passages=measured.passages,
            coverage=measured.coverage,
            path=self.model.explain(measured.features),
            assessable=True,
        )

    def _signature(self, background: Background | None) -> str:
        parts = {
            "speechplag": __version__,
            "bank": self._bank.signature if self._bank else "none",
            "features": self._bank.settings if self._bank else "none",
            "items": self._prompts.signature,
            "background": background.signature if background else "prior",
            "model": self.model.signature,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())


def _as_sources(sources: PathLike | Mapping[str, str] | Iterable[Source] | None) -> list[Source]:
    if isinstance(sources, str | os.PathLike):
        return list(read_sources(Path(sources)))
    if isinstance(sources, Mapping):
        return [Source(str(name), text) for name, text in sources.items()]
    records = list(sources or ())
    if not all(isinstance(record, Source) for record in records):
        raise InputError("give the sources as a path, a mapping of id to text, or Source records")
    return records


def _as_responses(inputs: Iterable[Response | PathLike], unpack_to: Path) -> Iterator[Response]:
    for each in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        if isinstance(each, Response):
            yield each
        else:
            yield from read_responses([Path(each)], unpack_to=unpack_to).responses


def _error(response: Response) -> str:
    return response.error or (response.heard.error if response.heard else "")


def _shortlist_size(words: int) -> int:
    # A long response has room for more sources.
    return SEARCH.shortlist + words // SEARCH.words_per_window


def _why_unscorable(response: Response, utterance: Utterance) -> str:
    unheard = response.heard.unscorable if response.heard and response.transcript is None else ""
    return _error(response) or unheard or why_unscorable(utterance)


def _delivery(response: Response) -> dict[str, float]:
    return dict(response.heard.delivery) if response.heard else {}


def _unmatched(response: Response, utterance: Utterance) -> Measurement:
    return Measurement(_delivery(response), unscorable=_why_unscorable(response, utterance))


def _matched(
    bank: Bank, response: Response, utterance: Utterance, windows: Integers, task_known: bool
) -> Measurement:
    if _why_unscorable(response, utterance):
        return _unmatched(response, utterance)
    windows = bank.without_own_words(windows[: _shortlist_size(len(utterance.codes))], response.person)
    matches = list(all_matches(utterance, bank.index, windows))
    passages, covered = [], np.zeros(len(utterance.codes), bool)
    for match in matches:
        source = bank.sources[match.text]
        located = passages_of(
            match, response.text, utterance.tokens, source.id, source.text, bank.tokens(match.text)
        )
        passages += timed(located, response)
        covered |= (match.passage >= 0) & (utterance.odds > 0)
    coverage = float(covered.mean()) if passages else 0.0
    answer = bank.answer_around(matches[0]) if matches else range(0)
    features = passage.passage_features(
        utterance, matches, answer, bank.index.chance_bits, task_known=task_known
    )
    return Measurement(features | _delivery(response), tuple(passages), coverage)


def _with_paper_features(measured: Measurement, row: list[float]) -> Measurement:
    if measured.unscorable:
        return measured
    return replace(
        measured, features=dict(zip(similarity.FEATURES, row, strict=True)) | dict(measured.features)
    )


def _describe(measured: Measurement) -> str:
    sources = list(dict.fromkeys(passage.source for passage in measured.passages))
    agreeing = len({span[:2] for passage in measured.passages for span in passage.matches})
    count = len(measured.passages)
    return (
        f"{agreeing} words agree with {'source' if len(sources) == 1 else 'sources'} {', '.join(sources)} "
        f"in {count} passage{'s' * (count > 1)}, covering {measured.coverage:.0%} of the response"
    )
