"""BLEU-1 to BLEU-11 as sacrebleu defines them, for many responses and sources at once.

A response's n-grams go into a trie, and one pass over a source then gives the clipped counts of all
orders. The sources need no index, and the cost does not depend on the size of the bank.
"""

from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from speechplag.text.encoding import Packed

if TYPE_CHECKING:
    from sacrebleu.metrics import BLEU

ORDERS = 11
# Columns of the trie. Node 0 stands for no node.
_WORD, _CHILD, _SIBLING, _COUNT, _USED, _USED_BY = range(6)
#: Size of the table that tells at a glance that the response lacks a pair of words.
_PAIR_SLOTS = 1 << 14


def definition(order: int) -> BLEU:
    """The metric whose `sentence_score(response, [source])` is computed here."""
    from sacrebleu.metrics import BLEU

    return BLEU(max_ngram_order=order, effective_order=True, tokenize="none")


def best_bleu(responses: Packed, sources: Packed, shortlists: np.ndarray, vocabulary_size: int) -> np.ndarray:
    """Each order's maximum over the shortlist, 0 to 100. A word that no source has is -1."""
    longest = int(np.diff(responses.bounds).max(initial=0))
    logs = np.log(np.arange(longest + 1).clip(min=1))
    best = np.full((len(shortlists), ORDERS), -np.inf)
    _best_logs(responses, sources, shortlists, np.zeros(vocabulary_size, np.uint32), logs, best)
    return 100 * np.exp(best)


@njit(cache=True, nogil=True)
def _best_logs(
    responses: Packed,
    sources: Packed,
    shortlists: np.ndarray,
    word_nodes: np.ndarray,
    logs: np.ndarray,
    best: np.ndarray,
) -> None:
    pairs = np.zeros(_PAIR_SLOTS, np.uint8)
    correct = np.empty(ORDERS, np.int64)
    for i in range(len(shortlists)):
        response = responses.codes[responses.bounds[i] : responses.bounds[i + 1]]
        trie, word_counts = _plant_trie(response, word_nodes, pairs)
        unused = np.empty_like(word_counts)
        for turn in range(shortlists.shape[1]):
            source = shortlists[i, turn]
            if source >= 0:
                words = sources.codes[sources.bounds[source] : sources.bounds[source + 1]]
                for node in range(len(unused)):
                    unused[node] = word_counts[node]
                _count_matches(words, word_nodes, pairs, trie, unused, turn + 1, correct)
                _keep_best(correct, len(response), len(words), logs, best[i])
        pairs.fill(0)
        for word in response:
            if word >= 0:
                word_nodes[word] = 0


@njit(inline="always")
def _pair_slot(first: int, second: int) -> np.uint64:
    return np.uint64((first * 157 + second) & (_PAIR_SLOTS - 1))


@njit(inline="always")
def _child(trie: np.ndarray, node: int, word: int) -> int:
    child = trie[node, _CHILD]
    while child and trie[child, _WORD] != word:
        child = trie[child, _SIBLING]
    return child


@njit(cache=True, nogil=True)
def _plant_trie(
    response: np.ndarray, word_nodes: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The trie, and the counts of its first nodes, which are single words. Fills `word_nodes` and `pairs`."""
    trie = np.zeros((len(response) * ORDERS + 1, 6), np.int32)
    word_counts = np.zeros(len(response) + 1, np.int32)
    size = 1
    for word in response:
        if word >= 0:
            if word_nodes[word] == 0:
                word_nodes[word] = size
                size += 1
            word_counts[word_nodes[word]] += 1
    word_counts = word_counts[:size]
    for start in range(len(response) - 1):
        if response[start] < 0 or response[start + 1] < 0:
            continue
        pairs[_pair_slot(response[start], response[start + 1])] = 1
        node = int(word_nodes[response[start]])
        for word in response[start + 1 : start + ORDERS]:
            if word < 0:
                break
            child = _child(trie, node, word)
            if child == 0:
                child, size = size, size + 1
                trie[child, _WORD], trie[child, _SIBLING] = word, trie[node, _CHILD]
                trie[node, _CHILD] = child
            trie[child, _COUNT] += 1
            node = child
    return trie, word_counts


@njit(inline="always")
def _count_matches(
    source: np.ndarray,
    word_nodes: np.ndarray,
    pairs: np.ndarray,
    trie: np.ndarray,
    unused: np.ndarray,
    turn: int,
    correct: np.ndarray,
) -> None:
    """Count the source's n-grams in the response, none more often than the response has it."""
    words = 0
    for i in range(len(source)):
        slot = word_nodes[np.uint32(source[i])]
        words += unused[slot] > 0
        unused[slot] -= 1
    correct.fill(0)
    correct[0] = words
    for start in range(len(source) - 1):
        if pairs[_pair_slot(source[start], source[start + 1])]:
            node = int(word_nodes[source[start]])
            for order in range(1, min(ORDERS, len(source) - start)):
                node = _child(trie, node, source[start + order])
                if node == 0:
                    break
                used = trie[node, _USED] if trie[node, _USED_BY] == turn else 0
                correct[order] += used < trie[node, _COUNT]
                trie[node, _USED], trie[node, _USED_BY] = used + 1, turn


@njit(inline="always")
def _keep_best(
    correct: np.ndarray, length: int, source_length: int, logs: np.ndarray, best: np.ndarray
) -> None:
    """sacrebleu's formula in logarithms, with its "exp" smoothing and effective order."""
    if correct[0] == 0:
        return
    brevity = min(0.0, 1 - source_length / length)
    precisions = smoothing = score = 0.0
    for order in range(ORDERS):
        if order < length:
            smoothing += np.log(2.0) * (correct[order] == 0)
            precisions += logs[correct[order]] - smoothing - logs[length - order]
            score = brevity + precisions * (1 / (order + 1))
        best[order] = max(best[order], score)
