"""Rebuilds the shipped models from the evaluation exam, seen in many shapes.

    python -m scripts.models.train_default ../shared/data/exam --out models

One exam has one bank size and one cohort size. Users have others, so the same transcripts are also
measured alone, in classes, by form, and against simulated banks of 3 to 800 answers to the same prompts.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from scripts.data.simulate import lengthened, same_prompt_exam
from speechplag import Detector, Response, Source
from speechplag.classifier import Model
from speechplag.detector import FEATURE_FAMILIES
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.records import Measurement
from speechplag.training.fitting import fit_model

NOTE = "Learner transcripts with simulated recitation and recognizer errors, in varied bank and cohort sizes."
PREVALENCE = 1 / 43

Batching = Callable[[Sequence[Response]], list[list[Response]]]
Example = tuple[str, Response, Measurement]


def together(responses: Sequence[Response]) -> list[list[Response]]:
    return [list(responses)]


def by_form(responses: Sequence[Response]) -> list[list[Response]]:
    return _grouped(responses, lambda response: response.form)


def in_classes(responses: Sequence[Response]) -> list[list[Response]]:
    sizes, classes = random.Random(0), []
    for answers in _grouped(responses, lambda response: response.item):
        while answers:
            size = sizes.choice([25, 40, 100])
            classes.append(answers[:size])
            answers = answers[size:]
    return classes


def _grouped(responses: Sequence[Response], key: Callable[[Response], str]) -> list[list[Response]]:
    groups = defaultdict(list)
    for response in responses:
        groups[key(response)].append(response)
    return list(groups.values())


def measured(
    responses: Sequence[Response], bank: Sequence[Source], batching: Batching | None
) -> Iterator[tuple[Response, Measurement]]:
    """Each batch is measured against its own background; with no batching, against the prior alone."""
    detector = Detector(bank)
    for batch in (batching or together)(responses):
        background = detector.fit_background(batch) if batching else None
        yield from zip(batch, detector.measure(batch, background, paper=False), strict=True)


def examples(responses: Sequence[Response], bank: Sequence[Source]) -> Iterator[Example]:
    honest = [response for response in responses if not response.label]
    shapes = [("exam", responses, bank, batching) for batching in (together, by_form, in_classes, None)]
    simulated = [
        ("same prompts", honest, 211, None, together),
        ("same prompts", honest, 211, None, None),
        ("large bank", honest, 800, None, by_form),
        ("small bank", honest, 40, None, in_classes),
        ("tiny bank", honest[::2], 3, None, None),
        ("short sources", honest[::2], 100, 45, None),
        ("long answers", lengthened(honest), 100, None, None),
    ]
    for seed, (name, answers, sources, words, batching) in enumerate(simulated):
        sources = min(sources, len(answers) // 12)
        exam = same_prompt_exam(answers, sources=sources, source_words=words, seed=seed)
        shapes.append((name, *exam, batching))
    for name, batch, sources, batching in shapes:
        shape = f"{name}, {batching.__name__ if batching else 'alone'}"
        for response, measurement in measured(batch, sources, batching):
            if not measurement.unscorable:
                yield shape, response, measurement


def fit(rows: Sequence[Example], classifier: str = "boosted") -> Model:
    return fit_model(
        [measurement.features for _, _, measurement in rows],
        [response.label for _, response, _ in rows],
        [response.form for _, response, _ in rows],
        # BLEU, LSA and WordNet maxima rise with the bank's size, so no one threshold on them suits all banks.
        features=FEATURE_FAMILIES["passage"],
        flaggable=[bool(measurement.passages) for _, _, measurement in rows],
        classifier=classifier,
        prevalence=PREVALENCE,
        note=NOTE,
    )


def read_exam(folder: Path) -> tuple[list[Response], list[Source]]:
    responses = read_responses([folder / "responses.csv"], unpack_to=None, labelled=True).responses
    return responses, read_sources(folder / "sources.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("exam", type=Path, help="a folder with responses.csv and sources.csv")
    parser.add_argument("--out", type=Path, required=True, help="the folder for default.json and tree.json")
    args = parser.parse_args()
    rows = list(examples(*read_exam(args.exam)))
    for name, classifier in (("default", "boosted"), ("tree", "tree")):
        model = fit(rows, classifier)
        model.save(args.out / f"{name}.json")
        print(f"{name}: {len(model.wording.trees)} trees, threshold {model.threshold:.3f}, {len(rows)} rows")


if __name__ == "__main__":
    main()
