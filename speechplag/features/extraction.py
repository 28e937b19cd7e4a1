"""Measures responses against a bank: their passages, and every feature that a model can read."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.matching import Match, all_matches, shortlists
from speechplag.alignment.passages import passages_of, timed, word_counts
from speechplag.alignment.prompt_mask import PromptMask
from speechplag.features import delivery, passage, similarity
from speechplag.features.bank import Bank
from speechplag.lm.assessable import why_unscorable
from speechplag.lm.background import Background
from speechplag.lm.utterance import Utterance
from speechplag.records import ItemKind, Measurement, Passage, Response, Span
from speechplag.text.encoding import Integers

FEATURE_FAMILIES: dict[str, dict[str, str]] = {
    "bleu": similarity.BLEU_FEATURES,
    "lsa": similarity.LSA_FEATURES,
    "wordnet": similarity.WORDNET_FEATURES,
    "passage": passage.FEATURES | similarity.ALIGNED_FEATURES,
    "delivery": delivery.FEATURES,
}


def measure(
    responses: Sequence[Response],
    bank: Bank | None,
    prompts: PromptMask,
    background: Background | None,
    *,
    paper: bool,
) -> list[Measurement]:
    """Measure a few hundred responses. Without `paper`, the maxima over the whole bank are left out."""
    utterances = [prompts.utterance(response) for response in responses]
    measured = [_without_bank(*pair, prompts) for pair in zip(responses, utterances, strict=True)]
    rows = [row for row, each in enumerate(measured) if not each.unscorable]
    if bank is None or not rows:
        return measured
    refined = [utterances[row].against(background) for row in rows]
    # The kernels release the interpreter, so the maxima are computed beside the alignment.
    with ThreadPoolExecutor(1) as pool:
        windows = shortlists(bank.index, refined, max(map(_shortlist_size, refined)))
        maxima = pool.submit(bank.similarity_maxima, refined) if paper else None
        searches = zip(rows, refined, windows, strict=True)
        matches = [_matches(bank, responses[row], utterance, near) for row, utterance, near in searches]
    names, table = list(similarity.ALIGNED_FEATURES), bank.aligned_similarity(refined, matches)
    if maxima:
        names, table = [*similarity.FEATURES, *names], np.hstack([maxima.result(), table])
    for row, utterance, found, values in zip(rows, refined, matches, table.tolist(), strict=True):
        response, features = responses[row], dict(zip(names, values, strict=True))
        answer = bank.answer_around(found[0]) if found else range(0)
        features |= passage.passage_features(
            utterance, found, answer, bank.index.chance_bits, task_known=prompts.covers(response.item)
        )
        passages: list[Passage] = []
        for match in found:
            source, tokens = bank.sources[match.text], bank.tokens(match.text)
            passages += passages_of(match, response, utterance.tokens, source.id, source.text, tokens)
        agreeing, words = word_counts(passages, utterance.tokens)
        measured[row] = replace(
            measured[row],
            features=features | dict(measured[row].features),
            passages=tuple(timed(passages, response)) if passages else (),
            agreeing=agreeing,
            words=words,
        )
    return measured


def _shortlist_size(utterance: Utterance) -> int:
    # A long response has room for more sources.
    return SEARCH.shortlist + len(utterance.codes) // SEARCH.words_per_window


def _matches(bank: Bank, response: Response, utterance: Utterance, windows: Integers) -> list[Match]:
    windows = bank.without_own_words(windows[: _shortlist_size(utterance)], response.person)
    return list(all_matches(utterance, bank.index, windows))


def _without_bank(response: Response, utterance: Utterance, prompts: PromptMask) -> Measurement:
    return Measurement(
        features=dict(response.heard.delivery) if response.heard else {},
        task_words=_task_words(utterance),
        unscorable=why_not_assessed(response, utterance, prompts),
    )


def why_not_assessed(response: Response, utterance: Utterance, prompts: PromptMask) -> str:
    """The reason, or an empty string for a response that can be assessed."""
    if response.fault:
        return response.fault
    if prompts.kind(response.item) == ItemKind.READ:
        return "the item is read aloud, so it is not assessed"
    if response.heard and response.heard.unscorable and response.transcript is None:
        return response.heard.unscorable
    return why_unscorable(utterance)


def _task_words(utterance: Utterance) -> tuple[Span, ...]:
    if utterance.odds.all():
        return ()
    edges = np.flatnonzero(np.diff(utterance.odds == 0, prepend=False, append=False)).reshape(-1, 2)
    spans = utterance.tokens.spans
    return tuple(Span(spans[first][0], spans[last - 1][1]) for first, last in edges)
