"""Joins what was heard on each of a recording's channels, and measures the candidate's delivery."""

from collections.abc import Sequence
from dataclasses import replace

from speechplag.asr.prompts import find_examiners
from speechplag.asr.recognizer import NOT_ENGLISH
from speechplag.channels import Channel
from speechplag.features.delivery import measure_delivery
from speechplag.records import Heard, Word


def join_channels(channels: Sequence[tuple[Channel, Heard]]) -> Heard:
    """Each channel's words stay together. All count, whatever their level, unless they are an examiner's."""
    speaking = [(channel, heard) for channel, heard in channels if heard.words]
    if not speaking:
        # Another language says more than the silence beside it.
        return max((heard for _, heard in channels), key=lambda heard: heard.unscorable == NOT_ENGLISH)
    said = [heard.words for _, heard in speaking]
    if len(said) > 1:
        examiners = find_examiners([_own(words) for words in said])
        said = [
            tuple(
                replace(w, channel=channel.number, other_voice=w.other_voice or i in examiners)
                for w in heard.words
            )
            for i, (channel, heard) in enumerate(speaking)
        ]
    main = max(range(len(said)), key=lambda i: len(_own(said[i])))
    channel, heard = speaking[main]
    return replace(heard, words=sum(said, ()), delivery=measure_delivery(channel.samples, said[main]))


def _own(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if not word.other_voice]
