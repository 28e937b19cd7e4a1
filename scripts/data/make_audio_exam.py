"""Makes a labelled, SIMULATED audio exam, to run `train` and `evaluate` on recordings from end to end.

python -m scripts.data.make_audio_exam --out audio_exam --forms 4 --responses 60 --words 50

Honest answers are excerpts of a table's honest transcripts, and recitations are made from a bank. Voice
and noise do not depend on the label. Manner does, by this script's own assumption that reciters tend to be
faster and more even, so the exam shows that delivery features work and not how much they help in real life.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from scripts.data.synthetic_speech import VOICES, Manner, Speaker, save_mp3, speak
from speechplag.errors import InputError, SpeechplagError
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.io.writing import write_table
from speechplag.records import Response

EXAM = Path(__file__).parents[3] / "shared" / "data" / "exam"
KINDS = ("whole", "partial", "loose")
HEADER = ("id", "audio", "speaker", "form", "item", "group", "label", "true_source", "kind", "simulated")


def excerpt(text: str, length: int, random: np.random.Generator) -> list[str]:
    words = text.split()
    start = random.integers(max(1, len(words) - length + 1))
    return words[start : start + length]


def recitation(kind: str, source: str, own: list[str], random: np.random.Generator) -> list[str]:
    """About as many words as `own`, which supplies those that do not come from the source."""
    if kind == "partial":
        copied = excerpt(source, len(own) * 3 // 5, random)
        rest = own[len(copied) :]
        return rest[: len(rest) // 2] + copied + rest[len(rest) // 2 :]
    copied = excerpt(source, len(own), random)
    if kind == "loose":
        return [str(random.choice(own)) if random.random() < 0.25 else word for word in copied]
    return copied


def phrased(words: list[str], fluency: float, random: np.random.Generator) -> str:
    """Break words into runs, shorter and with more fillers for a less fluent speaker."""
    phrases = []
    while words:
        length = 2 + random.poisson(3 + 8 * fluency)
        phrase, words = " ".join(words[:length]), words[length:]
        phrases.append(f"um, {phrase}" if random.random() < 0.4 * (1 - fluency) else phrase)
    return "... ".join(phrases) + "."


def honest_answers(
    table: Path, options: argparse.Namespace, random: np.random.Generator
) -> Iterator[Response]:
    """Answers by distinct speakers, dealt evenly over the table's first forms."""
    forms: dict[str, list[Response]] = defaultdict(list)
    speakers = set()
    for response in read_responses(table, labelled=True).responses:
        if (
            response.label == 0
            and len(response.text.split()) >= options.words
            and response.person not in speakers
        ):
            speakers.add(response.person)
            forms[response.form].append(response)
    each = -(-options.responses // options.forms)
    usable = [forms[form] for form in sorted(forms) if len(forms[form]) >= each][: options.forms]
    if len(usable) < options.forms:
        raise InputError(
            f"{table} lacks {options.forms} forms with {each} honest answers of {options.words} words"
        )
    for number in range(options.responses):
        form = usable[number % options.forms]
        yield form.pop(random.integers(len(form)))


def make_exam(options: argparse.Namespace) -> None:
    random = np.random.default_rng(options.seed)
    sources = read_sources(options.sources)
    answers = list(honest_answers(options.texts, options, random))
    (options.out / "audio").mkdir(parents=True, exist_ok=True)
    reciters = round(options.plagiarized * len(answers))
    rows = []
    for number, place in enumerate(tqdm(random.permutation(len(answers)), unit="response")):
        answer, id = answers[place], f"r{number:05}"
        words = excerpt(answer.text, options.words, random)
        recites, source_id, kind = place < reciters, "", ""
        if recites:
            source = sources[random.integers(len(sources))]
            source_id, kind = source.id, str(random.choice(KINDS))
            words = recitation(kind, source.text, words, random)
        fluency = random.beta(4, 2) if recites else random.beta(2, 3)
        manner = Manner(
            slowness=1.25 - 0.3 * fluency, pause=0.9 - 0.7 * fluency, liveliness=0.8 - 0.4 * fluency
        )
        speaker = Speaker(
            str(random.choice(options.voices)), random.uniform(0.9, 1.1), random.uniform(18, 40)
        )
        audio = f"audio/{id}.mp3"
        save_mp3(options.out / audio, speak(phrased(words, fluency, random), speaker, manner, random))
        details = [answer.person, answer.form, answer.item, answer.group]
        rows.append([id, audio, *details, int(recites), source_id, kind, 1])
    write_table(options.out / "responses.csv", HEADER, rows)
    write_table(options.out / "sources.csv", ["id", "text"], ([source.id, source.text] for source in sources))
    print(f"Simulated exam: {len(rows)} responses, {reciters} recited, in {options.out / 'responses.csv'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--texts", type=Path, default=EXAM / "responses.csv", help="a labelled table with forms"
    )
    parser.add_argument("--sources", type=Path, default=EXAM / "sources.csv", help="the bank to recite from")
    parser.add_argument("--forms", type=int, default=5)
    parser.add_argument("--responses", type=int, default=300, help="in all forms together")
    parser.add_argument("--words", type=int, default=90, help="in each response")
    parser.add_argument("--plagiarized", type=float, default=0.2, help="the share that recite")
    parser.add_argument("--voices", nargs="+", choices=list(VOICES), default=list(VOICES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if min(options.forms, options.responses, options.words) < 1 or not 0 <= options.plagiarized <= 1:
        parser.error("sizes must be at least 1, and --plagiarized between 0 and 1")
    try:
        make_exam(options)
    except SpeechplagError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
