"""Knows an examiner by their words: their turns end with a question or an instruction."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from speechplag.records import Word

_LEAD_IN = r"(?:(?:and|so|now|okay|ok|well|but|then|first|next|finally|all right|alright),? )*"
_QUESTION = (
    r"(?:wh(?:at|y|en|ere|o|ich|ose)|how|do|does|did|is|are|was|were|have|has|can|could|would|will|should)"
    r"\b.*(?<!you know)\?"
)
_INSTRUCTION = (
    r"(?:please,? )?(?:tell (?:me|us)|describe|explain|summari[sz]e|retell|discuss|go ahead"
    r"|(?:talk|speak) (?:about|for)|give (?:me|your|reasons)|(?:begin|start) (?:speaking|talking|now|when)"
    r"|let's (?:talk|move)|(?:I|we)(?:'d| would)? (?:like|want) (?:you to|to ask you)"
    r"|you (?:may|can) (?:now )?(?:begin|start)|you (?:will |now )?have \S+ (?:seconds|minutes?)"
    r"|(?:can|could|would|do|did|have) you(?! know)|(?:what|why|where|how|when) (?:do|did|would|are|is) your?"
    r")\b"
)
_PROMPT = re.compile(rf"(?:^|(?<=, )){_LEAD_IN}(?:{_QUESTION}|{_INSTRUCTION})", re.IGNORECASE)
_ADDRESS = re.compile(r"\b(?:you|your|yourself|tell me)\b", re.IGNORECASE)
#: A turn hands over to the other speaker if a prompt is among this many of its last sentences.
_CLOSING_SENTENCES = 3


def is_prompt(sentence: str) -> bool:
    return bool(_PROMPT.search(sentence))


def addresses_listener(sentence: str) -> bool:
    return bool(_ADDRESS.search(sentence))


def find_examiners(voices: Sequence[Sequence[Word]]) -> set[int]:
    """Which of these voices, never all, keep ending their turns with a prompt that another one answers."""
    in_time = sorted(
        (word.start, number, i) for number, said in enumerate(voices) for i, word in enumerate(said)
    )
    turns = [
        (number, " ".join(voices[number][i].text for _, _, i in turn))
        for number, turn in groupby(in_time, key=lambda entry: entry[1])
    ]
    prompts = Counter(number for (number, text), _ in pairwise(turns) if _ends_in_prompt(text))
    fewest = min((prompts[number] for number in range(len(voices))), default=0)
    most = max(prompts.values(), default=0)
    # Candidates ask things too, such as "Could you repeat that?", but far less often.
    return {number for number, count in prompts.items() if count > 2 * fewest and 2 * count > most}


def _ends_in_prompt(turn: str) -> bool:
    return any(map(is_prompt, re.split(r"(?<=[.?!]) ", turn)[-_CLOSING_SENTENCES:]))
