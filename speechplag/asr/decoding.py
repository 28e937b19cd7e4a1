"""Greedy decoding of many windows at once."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from speechplag.asr.backend import MAX_TOKENS, WindowBatch
from speechplag.asr.checkpoint import Floats
from speechplag.asr.tokenizer import Tokenizer

# People repeat themselves too. A loop is at least this many turns, and this many tokens in all.
_LOOP_TURNS, _LOOP_TOKENS = 3, 16


@dataclass
class DecodingResult:
    """What Whisper wrote for one window."""

    tokens: list[int] = field(default_factory=list)
    #: For each token, and for the decision to stop.
    logprobs: list[float] = field(default_factory=list)
    #: The alignment heads' cross-attention at each of those steps.
    attention: list[Floats] = field(default_factory=list)
    no_speech_prob: float = 0.0
    #: It looped or ran out of room, and was stopped. Of a loop, one turn is kept.
    runaway: bool = False

    @property
    def avg_logprob(self) -> float:
        return float(np.mean(self.logprobs))

    def extend(self, token: int, logprob: float, attention: Floats, *, end: int, room: int) -> bool:
        """Take one step's choice, and say whether to go on."""
        self.logprobs.append(logprob)
        self.attention.append(attention)
        if token == end:
            return False
        self.tokens.append(token)
        surplus = looped_tokens(self.tokens)
        if not surplus and len(self.tokens) >= room:
            surplus = 1
        if surplus:
            kept = len(self.tokens) - surplus
            del self.tokens[kept:], self.logprobs[kept + 1 :], self.attention[kept + 1 :]
            self.runaway = True
        return not self.runaway


def decode(batch: WindowBatch, size: int, tokenizer: Tokenizer) -> list[DecodingResult]:
    """Decode every slot of an encoded batch. A slot costs nothing more once it has ended."""
    prompt = tokenizer.prompt
    slots = np.arange(size)
    no_speech_probs = first_token_probs(batch, size, tokenizer)[:, tokenizer.no_speech]
    results = [DecodingResult(no_speech_prob=prob) for prob in no_speech_probs.tolist()]
    for position, token in enumerate(prompt[1:-1], 1):
        batch.step(slots, np.full(size, token), position)
    tokens, position = np.full(size, prompt[-1]), len(prompt) - 1
    while len(slots):
        logits, attention = batch.step(slots, tokens, position)
        logits = logits[:, : tokenizer.end + 1]
        logits[:, tokenizer.suppressed] = -np.inf
        if position < len(prompt):
            logits[:, tokenizer.end] = -np.inf
        tokens = logits.argmax(axis=1)
        logits -= logits[np.arange(len(slots)), tokens, None]
        scores = -np.log(np.exp(logits, out=logits).sum(axis=1))
        going = [
            results[slot].extend(token, score, heads, end=tokenizer.end, room=MAX_TOKENS - len(prompt))
            for slot, token, score, heads in zip(
                slots, tokens.tolist(), scores.tolist(), attention, strict=True
            )
        ]
        slots, tokens, position = slots[going], tokens[going], position + 1
    return results


def first_token_probs(batch: WindowBatch, size: int, tokenizer: Tokenizer) -> Floats:
    """Each token's probability of coming first. This is where Whisper names a language, or silence."""
    logits, _ = batch.step(np.arange(size), np.full(size, tokenizer.start), 0)
    probs = np.exp(logits - logits.max(axis=1, keepdims=True))
    probs /= probs.sum(axis=1, keepdims=True)
    return probs


def looped_tokens(tokens: list[int]) -> int:
    """How many of the last tokens only repeat a loop's first turn; 0 if there is no loop."""
    for period in range(1, len(tokens) // _LOOP_TURNS + 1):
        if tokens[-1] == tokens[-1 - period]:
            surplus = period * (max(_LOOP_TURNS, ceil(_LOOP_TOKENS / period)) - 1)
            if tokens[-surplus:] == tokens[-surplus - period : -period]:
                return surplus
    return 0
