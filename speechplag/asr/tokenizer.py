"""Whisper's tokens: the special ones, and how the others join into words."""

from binascii import a2b_base64
from collections.abc import Sequence
from dataclasses import dataclass

from speechplag.asr.checkpoint import WhisperConfig, packaged_file

_ENGLISH_ONLY_SIZE = 51_864
_TIMESTAMPS = 1501
#: English is the first of Whisper's languages.
ENGLISH = 0


@dataclass(frozen=True, slots=True)
class WordTokens:
    """A word, and which tokens are spoken in it: its closing punctuation is not."""

    text: str
    first: int
    end: int


class Tokenizer:
    def __init__(self, config: WhisperConfig) -> None:
        self.multilingual = config.vocabulary > _ENGLISH_ONLY_SIZE
        name = "multilingual" if self.multilingual else "gpt2"
        self._encoded = packaged_file("whisper", f"assets/{name}.tiktoken").read_bytes().split()[::2]
        # After the text come: end, start, languages, translate, transcribe, two more, no speech, no times.
        self.end = len(self._encoded)
        self.start = self.end + 1
        no_timestamps = config.vocabulary - _TIMESTAMPS - 1
        self.no_speech = no_timestamps - 1
        transcribe = no_timestamps - 4
        self.languages = slice(self.start + 1, transcribe - 1)
        self.suppressed = [token for token in config.suppressed if token < self.end]
        task = [self.languages.start + ENGLISH, transcribe] if self.multilingual else []
        #: Never any text: given a source's words, Whisper hears them where they were not said.
        self.prompt = [self.start, *task, no_timestamps]

    def words(self, tokens: Sequence[int]) -> list[WordTokens]:
        pieces = [a2b_base64(self._encoded[token]) for token in tokens]
        starts = [i for i, piece in enumerate(pieces) if i == 0 or piece.startswith(b" ")]
        words = []
        for first, end in zip(starts, [*starts[1:], len(pieces)], strict=False):
            text = b"".join(pieces[first:end]).decode(errors="ignore").strip()
            if any(letter.isalnum() or letter in "&%" for letter in text):
                while end - first > 1 and not pieces[end - 1].strip(b".,!?;:-\"'"):
                    end -= 1
                words.append(WordTokens(text, first, end))
        return words
