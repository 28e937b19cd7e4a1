"""The sentences that say why a response has its status. They describe evidence, and never accuse."""

from speechplag.records import Measurement

NOTHING_TO_COMPARE = "nothing to compare with: no sources, and no other speakers"
NO_SOURCE = "no source is followed closely enough to flag"
SCRIPTED = "reads like written text, though it matches no source; style is weaker evidence than a match"


def flagged(measured: Measurement) -> str:
    sources = list(dict.fromkeys(passage.source for passage in measured.passages))
    count = len(measured.passages)
    return (
        f"{measured.agreeing} of {measured.words} words ({measured.coverage:.0%}) agree with "
        f"{'source' if len(sources) == 1 else 'sources'} {', '.join(sources)} "
        f"in {count} passage{'s' * (count > 1)}"
    )


def with_other_voice(reason: str, has_other_voice: bool) -> str:
    return f"{reason}; another voice speaks too, and its words do not count" if has_other_voice else reason
