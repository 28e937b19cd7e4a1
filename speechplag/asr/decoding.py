"""Greedy decoding of many windows at once."""

from dataclasses import dataclass, field

import numpy as np

from speechplag.asr.checkpoint import Floats
from speechplag.asr.network import MOST_TOKENS, Batch
from speechplag.asr.tokenizer import Vocabulary

# People repeat themselves too. A loop is at least this many turns, and this many tokens in all.
_LOOP_TURNS, _LOOP_TOKENS = 3, 16


@dataclass
class Decoded:
    """What Whisper wrote for one window."""

    tokens: list[int] = field(default_factory=list)
    #: For each token, and for the decision to stop.
    log_probabilities: list[float] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)
    no_speech: float = 0.0
    #: It looped or ran out of room, and was stopped. Of a loop, one turn is kept.
    runaway: bool = False

    @property
    def confidence(self) -> float:
        """Mean log probability of a token."""
        return float(np.mean(self.log_probabilities))

    def extend(self, token: int, log_probability: float, attention: Floats, *, end: int, room: int) -> bool:
        """Take one step's choice, and say whether to go on."""
        self.log_probabilities.append(log_probability)
        self.attention.append(attention)
        if token == end:
            return False
        self.tokens.append(token)
        surplus = looped_tokens(self.tokens) or int(len(self.tokens) >= room)
        if surplus:
            kept = len(self.tokens) - surplus
            del self.tokens[kept:], self.log_probabilities[kept + 1 :], self.attention[kept + 1 :]
            self.runaway = True
        return not self.runaway


def decode(batch: Batch, size: int, vocabulary: Vocabulary) -> list[Decoded]:
    """Decode every slot of an encoded batch. A slot costs nothing more once it has ended."""
    prompt = vocabulary.prompt
    slots = np.arange(size)
    no_speech = first_chances(batch, size, vocabulary)[:, vocabulary.no_speech]
    results = [Decoded(no_speech=float(chance)) for chance in no_speech]
    for position, token in enumerate(prompt[1:-1], 1):
        batch.step(slots, np.full(size, token), position)
    tokens, position = np.full(size, prompt[-1]), len(prompt) - 1
    while len(slots):
        logits, attention = batch.step(slots, tokens, position)
        logits = logits[:, : vocabulary.end + 1]
        logits[:, vocabulary.suppressed] = -np.inf
        if position < len(prompt):
            logits[:, vocabulary.end] = -np.inf
        tokens = logits.argmax(axis=1)
        logits -= logits[np.arange(len(slots)), tokens, None]
        scores = -np.log(np.exp(logits, out=logits).sum(axis=1))
        going = [
            results[slot].extend(token, score, heads, end=vocabulary.end, room=MOST_TOKENS - len(prompt))
            for slot, token, score, heads in zip(
                slots, tokens.tolist(), scores.tolist(), attention, strict=True
            )
        ]
        slots, tokens, position = slots[going], tokens[going], position + 1
    return results


def first_chances(batch: Batch, size: int, vocabulary: Vocabulary) -> Floats:
    """Each token's probability of coming first. This is where Whisper names a language, or silence."""
    logits, _ = batch.step(np.arange(size), np.full(size, vocabulary.start), 0)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def looped_tokens(tokens: list[int]) -> int:
    """How many of the last tokens only repeat a loop's first turn; 0 if there is no loop."""
    for period in range(1, len(tokens) // _LOOP_TURNS + 1):
        if tokens[-1] == tokens[-1 - period]:
            surplus = period * (max(_LOOP_TURNS, -(-_LOOP_TOKENS // period)) - 1)
            if tokens[-surplus:] == tokens[-surplus - period : -period]:
                return surplus
    return 0
