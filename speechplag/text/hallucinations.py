"""Phrases that Whisper writes over silence, having learned from video subtitles.

Our own recognizer is never given silence, but ready transcripts come from ones that were.
"""

import re

from speechplag.text import Tokens

# Written for normalized words. Each phrase has one of the cues, which spare most texts the search.
_CUES = frozenset(
    {"watching", "subscribe", "subtitles", "captions", "transcribed", "transcription", "bell", "video"}
)
_HALLUCINATION = re.compile(
    r"\b(?:and )?(?:"
    r"(?:thank you|thanks)(?: (?:so|very) much)?(?: all| guys)? for watching(?: (?:this|my|the) video)?"
    r"|(?:please )?(?:do not forget to |be sure to |make sure to )?(?:like |share |comment |and )*subscribe"
    r"(?: (?:to )?(?:my|our|the|this)(?: youtube)? channel)?(?: for more videos)?"
    r"|(?:hit|click|press|ring)(?: on)? (?:the|that)(?: notification)? bell(?: icon| button)?"
    r"|(?:i will |we will )?see you(?: all| guys)? in (?:the|my|our) next video"
    r"|(?:i hope|if) you (?:enjoyed|liked?) (?:this|the) video"
    r"|(?:subtitles|captions|transcribed|transcription) by"
    r"(?: the amara org community| https otter ai| castingwords| \w+)"
    r")\b"
)


def without_hallucinations(tokens: Tokens) -> Tokens:
    if _CUES.isdisjoint(tokens.words):
        return tokens
    text, invented = " ".join(tokens.words), set[int]()
    for match in _HALLUCINATION.finditer(text):
        invented.update(range(text.count(" ", 0, match.start()), text.count(" ", 0, match.end()) + 1))
    return tokens.select([i for i in range(len(tokens)) if i not in invented])
