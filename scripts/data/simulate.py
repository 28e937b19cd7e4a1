"""Simulated exams, made from honest transcripts: for training on varied shapes, and for hard tests."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from speechplag.records import Response, Source

KINDS = ("whole", "partial", "loose", "template")


class Reciter:
    """Turns a source into what a recognizer might hear when someone recites it."""

    def __init__(self, honest: Sequence[Response], seed: int, longest: int = 110) -> None:
        self.random, self.longest = random.Random(seed), longest
        self.words = [word for response in honest[:2000] for word in response.text.split()]
        self.alike = defaultdict(list)
        for word in sorted(set(self.words)):
            self.alike[word[:2]].append(word)

    def misheard(self, words: Sequence[str], error_rate: float) -> list[str]:
        heard = []
        for word in words:
            draw = self.random.random() / error_rate
            if draw < 0.3:
                heard.append(self.random.choice(self.alike.get(word[:2]) or self.words))
            elif draw < 0.6:
                heard.append(self.random.choice(self.words))
            elif draw < 0.75:
                heard += [word, self.random.choice(self.words)]
            elif draw >= 1:
                heard.append(word)
        return heard

    def recite(self, kind: str, source: str, own: str, error_rate: float | None = None) -> str:
        """`own` is the speaker's honest transcript, which already has recognizer errors."""
        between, text, mine = self.random.randint, source.split(), own.split()
        if self.random.random() < 0.5:
            # Someone who picked the source to suit the prompt uses its words in their own speech too.
            share, topic = self.random.uniform(0.05, 0.3), [word for word in text if len(word) > 4] or text
            mine = [self.random.choice(topic) if self.random.random() < share else word for word in mine]
        error_rate = error_rate or self.random.uniform(0.001, 0.3)
        length = between(25, self.longest // 2) if kind == "partial" else between(45, self.longest)
        start = between(0, max(0, len(text) - length))
        part = text[start : start + length]
        if kind == "template":
            said, i = [], 0
            while i < len(part) and len(said) < self.longest:
                run, gap = between(2, 6), between(3, 8)
                said += self.misheard(part[i : i + run], error_rate) + mine[:gap]
                mine, i = mine[gap:], i + run + between(1, 6)
            return " ".join(said)
        if kind == "loose":
            part = self._misremembered(part, mine)
        cut = between(0, len(mine))
        around = len(mine) if kind == "partial" else 10
        before, after = mine[:cut][-around:], mine[cut + len(part) * (kind == "partial") :][:around]
        return " ".join(before + self.misheard(part, error_rate) + after)

    def _misremembered(self, words: list[str], own: list[str]) -> list[str]:
        share = self.random.uniform(0.3, 0.5)
        clauses = [words[i : i + 10] for i in range(0, len(words), 10)]
        swap = self.random.randrange(max(1, len(clauses) - 1))
        clauses[swap : swap + 2] = clauses[swap : swap + 2][::-1]
        said = []
        for word in (word for clause in clauses for word in clause):
            draw = self.random.random()
            if draw >= share:
                said.append(word)
            elif draw < share / 2:
                said.append(self.random.choice(own))
        return said

    def plant(
        self, response: Response, source: Source, kind: str, error_rate: float | None = None
    ) -> Response:
        transcript = self.recite(kind, source.text, response.text, error_rate)
        return replace(
            response, transcript=transcript, label=1, extra={"true_source": source.id, "kind": kind}
        )


def lengthened(honest: Sequence[Response]) -> list[Response]:
    """Longer answers: those to one item on one form, joined in twos and threes."""
    waiting, joined = defaultdict(list), []
    for response in honest:
        parts = waiting[response.form, response.item]
        parts.append(response.text)
        if len(parts) >= 2 + len(joined) % 2:
            joined.append(replace(response, transcript=" ".join(parts)))
            parts.clear()
    return joined


def _prompt_quoters(honest: Sequence[Response]) -> list[Response]:
    """Responses that share a run of seven different words with another speaker's answer to the item."""
    sayers = defaultdict(dict)
    for response in honest:
        words = response.text.split()
        for run in zip(*(words[k:] for k in range(7)), strict=False):
            if len(set(run)) == 7:
                sayers[response.item, run][response.person] = response
    found = {r.id: r for people in sayers.values() if len(people) > 1 for r in people.values()}
    return [response for response in found.values() if len(response.text.split()) >= 80]


def same_prompt_exam(
    honest: Sequence[Response],
    *,
    sources: int,
    one_in: int = 43,
    source_words: int | None = None,
    longest: int = 110,
    seed: int,
) -> tuple[list[Response], list[Source]]:
    """An exam whose bank is the stronger answers of other speakers to the same prompts."""
    reciter = Reciter(honest, seed, longest)
    strong = [r for r in honest if r.group != "low" and len(r.text.split()) >= 95]
    # Model answers often open with the prompt, and so do some honest ones: the hardest case.
    quoting = _prompt_quoters(honest)
    chosen = reciter.random.sample(quoting, min(len(quoting) // 3, sources // 4))
    chosen += reciter.random.sample([r for r in strong if r not in chosen], sources - len(chosen))
    reciter.random.shuffle(chosen)
    authors = {response.person for response in chosen}
    bank = [
        Source(f"s{i}", " ".join(response.text.split()[:source_words])) for i, response in enumerate(chosen)
    ]
    responses = [response for response in honest if response.person not in authors]
    popularity = [1 / (rank + 3) for rank in range(sources)]
    for n, i in enumerate(reciter.random.sample(range(len(responses)), len(responses) // one_in)):
        k = reciter.random.choices(range(sources), popularity)[0]
        # A candidate picks a canned answer that suits the prompt about half of the time.
        item = chosen[k].item if reciter.random.random() < 0.5 else responses[i].item
        responses[i] = reciter.plant(replace(responses[i], item=item), bank[k], KINDS[n % len(KINDS)])
    return responses, bank


def with_more_recitation(
    honest: Sequence[Response], bank: Sequence[Source], *, one_in: int, seed: int
) -> list[Response]:
    """An exam in which some recite a real bank's sources, and are badly heard."""
    reciter, responses = Reciter(honest, seed), list(honest)
    for n, i in enumerate(reciter.random.sample(range(len(responses)), len(responses) // one_in)):
        source, error_rate = reciter.random.choice(bank), reciter.random.uniform(0.1, 0.35)
        responses[i] = reciter.plant(responses[i], source, KINDS[n % len(KINDS)], error_rate)
    return responses


def retelling_exam(
    retellings: Sequence[Response], others: Sequence[Source], *, seed: int
) -> tuple[list[Response], list[Source]]:
    """Real retellings of a few stories. Five of each story's longer ones join `others` as the bank.

    One speaker in eight recites a source instead. A short retelling that is recited loosely cannot be told
    from one more retelling, so those are recited whole or in part.
    """
    reciter, responses, bank = Reciter(retellings, seed, longest=300), [], list(others)
    for story in dict.fromkeys(response.item for response in retellings):
        told = sorted((r for r in retellings if r.item == story), key=lambda r: -len(r.text.split()))
        chosen = reciter.random.sample(told[: len(told) // 3], 5)
        models = [Source(response.id, response.text) for response in chosen]
        speakers = [response for response in told if response not in chosen]
        reciter.random.shuffle(speakers)
        for n in range(len(speakers) // 8):
            source = reciter.random.choice(others if others and n % 3 == 2 else models)
            is_short = source in models and len(source.text.split()) < 200
            kind = reciter.random.choice(KINDS[:2] if is_short else ("whole", *KINDS))
            # Half are heard as clearly as the honest retellings, which were typed or transcribed by people.
            speakers[n] = reciter.plant(speakers[n], source, kind, 0.01 if n % 2 else None)
        reciter.random.shuffle(speakers)
        responses += speakers
        bank += models
    return responses, bank
