"""Rebuilds the shipped models from the evaluation exam, seen in many shapes.

    python -m scripts.models.train_default ../shared/data/exam --out models

One exam has one bank size and one cohort size. Users have others, so the same transcripts are also
measured alone, in classes, by form, and against simulated banks of 3 to 800 answers to the same prompts.
Each shape is one view, and the recipe that `speechplag train` follows fits a model to all of them.
To train on a new kind of batch, yield it from `shapes`; to change a model's features, edit `RECIPES`.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.data.simulate import lengthened, same_prompt_exam
from speechplag import Detector, Response, Source
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.training.measuring import PAPER_FAMILIES, View, features_of, measure
from speechplag.training.recipe import Recipe

NOTE = "Learner transcripts with simulated recitation and recognizer errors, in varied bank and cohort sizes."
PREVALENCE = 1 / 43
# BLEU, LSA and WordNet maxima rise with the bank's size, so no one threshold on them suits all banks.
FEATURES = features_of(["passage"])
#: By the name of the model's file.
RECIPES = {
    "default": Recipe("boosted", prevalence=PREVALENCE, features=FEATURES),
    "tree": Recipe("tree", prevalence=PREVALENCE, features=FEATURES),
}

Batching = Callable[[Sequence[Response]], list[list[Response]]]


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


@dataclass(frozen=True)
class Shape:
    """Labelled responses as one kind of user would have them. Tuning holds out their `form`."""

    name: str
    responses: Sequence[Response]
    bank: Sequence[Source]
    #: Each batch is measured against its own background; with no batching, against the prior alone.
    batching: Batching | None = None
    #: The prompts, where the user gives them.
    items: dict[str, str] | None = None

    def view(self) -> View:
        detector, views = Detector(self.bank, items=self.items), []
        paper = any(set(recipe.features) & set(features_of(PAPER_FAMILIES)) for recipe in RECIPES.values())
        for batch in (self.batching or together)(self.responses):
            background = detector.fit_background(batch) if self.batching else None
            views.append(measure(detector, batch, background, paper=paper))
        return View.joined(views)


def shapes(responses: Sequence[Response], bank: Sequence[Source]) -> Iterator[Shape]:
    honest = [response for response in responses if not response.label]

    def simulated(
        answers: Sequence[Response], sources: int, seed: int, words: int | None = None
    ) -> tuple[list[Response], list[Source]]:
        return same_prompt_exam(
            answers, sources=min(sources, len(answers) // 12), source_words=words, seed=seed
        )

    yield Shape("exam, together", responses, bank, together)
    yield Shape("exam, by form", responses, bank, by_form)
    yield Shape("exam, in classes", responses, bank, in_classes)
    yield Shape("exam, alone", responses, bank)
    yield Shape("same prompts, together", *simulated(honest, 211, seed=0), together)
    yield Shape("same prompts, alone", *simulated(honest, 211, seed=1))
    yield Shape("large bank, by form", *simulated(honest, 800, seed=2), by_form)
    yield Shape("small bank, in classes", *simulated(honest, 40, seed=3), in_classes)
    yield Shape("tiny bank, alone", *simulated(honest[::2], 3, seed=4))
    yield Shape("short sources, alone", *simulated(honest[::2], 100, seed=5, words=45))
    yield Shape("long answers, alone", *simulated(lengthened(honest), 100, seed=6))


def read_exam(folder: Path) -> tuple[list[Response], list[Source]]:
    responses = read_responses([folder / "responses.csv"], unpack_to=None, labelled=True).responses
    return responses, read_sources(folder / "sources.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("exam", type=Path, help="a folder with responses.csv and sources.csv")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the models' files")
    args = parser.parse_args()
    views = [shape.view() for shape in shapes(*read_exam(args.exam))]
    for name, recipe in RECIPES.items():
        model = recipe.fit(views, NOTE)
        model.save(args.out / f"{name}.json")
        print(f"{name}: {len(model.wording.trees)} trees, threshold {model.threshold:.3f}")


if __name__ == "__main__":
    main()
