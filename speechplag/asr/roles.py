"""Decides which voices are not the candidate's: an examiner asks, and a neighbour is farther away.

A wrong "other voice" would hide a recitation. So a voice must both sound different and have such a role;
in any doubt its words count, and a person listens.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from speechplag.asr.diarization import Phrases, Places, ends_sentence, find_phrases, group_by_voice
from speechplag.asr.prompts import addresses_listener, find_examiners, is_prompt
from speechplag.asr.speaker_embedding import SpeakerModel, shipped_speaker_model
from speechplag.asr.vad import BLOCK, Mask
from speechplag.audio import Samples
from speechplag.records import Word

#: A neighbour is at least this many decibels fainter than the candidate.
_FAINTER = 6.0
#: A voice with less of the speech than this only interrupts, however loud it is.
_CANDIDATES_SHARE = 0.2
#: With this many prompts answered, a smaller distance between the voices of prompts and answers will do.
_EXCHANGES, _ALIKE_VOICES = 2, 0.4


def mark_other_voices(
    samples: Samples, spoken: Mask, words: Sequence[Word], model: SpeakerModel | None = None
) -> tuple[Word, ...]:
    """The words of one channel, with `other_voice` set on an examiner's and a neighbour's."""
    if not words or len(samples) < BLOCK:
        return tuple(words)
    phrases = find_phrases(samples, spoken, words, model or shipped_speaker_model())
    voices = group_by_voice(phrases)
    said = [[words[i] for i in np.flatnonzero(np.isin(phrases.of_word, voice)).tolist()] for voice in voices]
    examiners = find_examiners(said)
    is_other = _prompting_turns(phrases, words)
    for number in examiners:
        is_other[voices[number]] = True
    rest = [voice[~is_other[voice]] for voice in voices]
    for voice in _neighbours(phrases, [voice for voice in rest if len(voice)]):
        is_other[voice] = True
    if is_other.all():
        return tuple(words)
    return tuple(
        replace(word, other_voice=True) if other else word
        for word, other in zip(words, is_other[phrases.of_word], strict=True)
    )


def _prompting_turns(phrases: Phrases, words: Sequence[Word]) -> Mask:
    """Finds an examiner who sounds much like the candidate: the prompts, and what leads up to them."""
    turns = np.zeros(len(phrases.seconds), bool)
    prompts: list[int] = []
    answers: list[Places] = []
    first, asked = 0, False
    for end, word in enumerate(words, 1):
        if ends_sentence(word) or end == len(words):
            sentence = " ".join(word.text for word in words[first:end])
            own = np.unique(phrases.of_word[first:end])
            if is_prompt(sentence):
                prompts += own.tolist()
                asked = asked or addresses_listener(sentence)
            elif asked:
                answers.append(own)
                asked = False
            first = end
    if len(answers) < _EXCHANGES:
        return turns
    asking, answering = np.array(prompts), np.concatenate(answers)
    if phrases.distance(asking, answering) <= _ALIKE_VOICES:
        return turns
    to_examiner, to_candidate = (
        np.square(phrases.embeddings - phrases.centre(group)).sum(axis=1) for group in (asking, answering)
    )
    turns[asking] = True
    for i in reversed(range(len(turns) - 1)):
        turns[i] = turns[i] or (turns[i + 1] and to_examiner[i] < to_candidate[i])
    return turns


def _neighbours(phrases: Phrases, voices: list[Places]) -> list[Places]:
    if not voices:
        return []
    seconds = np.array([phrases.seconds[voice].sum() for voice in voices])
    levels = np.array([np.average(phrases.levels[v], weights=phrases.seconds[v]) for v in voices])
    nearest = levels[seconds >= min(_CANDIDATES_SHARE * seconds.sum(), seconds.max())].max()
    return [voice for voice, level in zip(voices, levels, strict=True) if level <= nearest - _FAINTER]
