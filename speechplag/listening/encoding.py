"""`Heard` as JSON, for the cache, the workers and the run store."""

import json

from speechplag.records import Heard, Word


def heard_to_json(heard: Heard) -> str:
    fields = {
        "words": [_word_fields(word) for word in heard.words],
        "duration": float(heard.duration),
        "delivery": {name: float(value) for name, value in heard.delivery.items()},
        "audio_hash": heard.audio_hash,
        "recognizer": heard.recognizer,
        "unscorable": heard.unscorable,
        "error": heard.error,
    }
    return json.dumps(fields, separators=(",", ":"))


def _word_fields(word: Word) -> tuple[object, ...]:
    """In the order of `Word`'s fields. The last two are left out where they have their defaults."""
    fields = word.text, float(word.start), float(word.end), float(word.probability)
    return (*fields, word.channel, word.other_voice) if word.channel or word.other_voice else fields


def heard_from_json(text: str) -> Heard:
    fields = json.loads(text)
    return Heard(**fields | {"words": tuple(Word(*word) for word in fields["words"])})
