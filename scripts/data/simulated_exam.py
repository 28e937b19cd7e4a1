"""Texts for the benchmarks: the exam or a stand-in for it, and any number of answers like its own."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from wordfreq import top_n_list, word_frequency

from speechplag import Response
from speechplag.io.writing import write_table

DATA = Path(__file__).resolve().parents[3] / "shared/data"
RECITERS_ONE_IN = 200
_COLUMNS = ("id", "speaker", "form", "item", "group", "label", "transcript")
_RESPONSES, _SOURCES, _WORDS, _CASES_ONE_IN = 8573, 211, 110, 43


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def exam_or_stand_in(exam: Path, scratch: Path) -> Path:
    """`exam` if it is there, or else a folder with as many responses and sources, made of random words."""
    if (exam / "responses.csv").is_file():
        return exam.resolve()
    print(f"There is no exam in {exam}, so it is SIMULATED from word frequencies.\n", flush=True)
    random, vocabulary = np.random.default_rng(0), [w for w in top_n_list("en", 5000) if w.isalpha()]
    shares = np.array([word_frequency(word, "en") for word in vocabulary])
    sources, answers = (
        random.choice(vocabulary, (count, _WORDS), p=shares / shares.sum())
        for count in (_SOURCES, _RESPONSES)
    )
    for words in answers[::_CASES_ONE_IN]:
        recited = (np.arange(_WORDS) < random.integers(25, _WORDS)) & (random.random(_WORDS) > 0.2)
        words[recited] = random.choice(sources)[recited]
    rows = (
        (n, n // 2, n // 2 % 10, n % 74, "", int(n % _CASES_ONE_IN == 0), " ".join(words))
        for n, words in enumerate(answers)
    )
    (folder := scratch / "stand-in").mkdir(exist_ok=True)
    write_table(folder / "sources.csv", ("id", "text"), enumerate(map(" ".join, sources)))
    write_table(folder / "responses.csv", _COLUMNS, rows)
    return folder


def recitation(text: str, random: np.random.Generator) -> str:
    return " ".join(word for word in text.split() if random.random() > 0.15)


class Exam:
    def __init__(self, folder: Path) -> None:
        self.sources = {row["id"]: row["text"] for row in read_rows(folder / "sources.csv")}
        rows = read_rows(folder / "responses.csv")
        self.responses = [
            Response(row["id"], transcript=row["transcript"], speaker=row["speaker"], item=row["item"])
            for row in rows
        ]
        self._honest = [row["transcript"].split() for row in rows if row["label"] == "0"]
        #: The sources, each cut to the length of an answer.
        self.scripts = [" ".join(text.split()[:150]) for text in self.sources.values()]

    def simulated(self, count: int, seed: int) -> Iterator[Response]:
        """Four answers a speaker. The first of every `RECITERS_ONE_IN` recites a source."""
        random = np.random.default_rng(seed)
        for i, text in enumerate(self.chains(count, seed)):
            if i % RECITERS_ONE_IN == 0:
                text = recitation(self.scripts[random.integers(len(self.scripts))], random)
            item = self.responses[i % len(self.responses)].item
            yield Response(f"r{seed}-{i}", transcript=text, speaker=f"p{seed}-{i // 4}", item=item)

    def chains(self, count: int, seed: int) -> Iterator[str]:
        """Texts of the exam's lengths, in which each word follows the last as it does in honest answers."""
        random, answers = np.random.default_rng(seed), self._honest
        vocabulary, said = np.unique([word for answer in answers for word in answer], return_inverse=True)
        followers = np.roll(said, -1)[np.argsort(said, kind="stable")]
        times_said = np.bincount(said)
        first_follower = np.cumsum(times_said) - times_said
        for start in range(0, count, 5000):
            lengths = random.choice([len(answer) for answer in answers], min(5000, count - start))
            steps = [random.choice(said, len(lengths))]
            while len(steps) < lengths.max():
                steps.append(followers[first_follower[steps[-1]] + random.integers(times_said[steps[-1]])])
            for chain, length in zip(np.transpose(steps), lengths, strict=True):
                yield " ".join(vocabulary[chain[:length]].tolist())
