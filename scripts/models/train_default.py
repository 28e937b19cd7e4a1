"""Rebuilds the shipped models from the evaluation exam and the retellings, seen in many shapes.

    python -m scripts.models.train_default ../shared/data --out models

One exam has one bank size and one cohort size. Users have others, so the same transcripts are also
measured alone, in classes, by form, and against simulated banks of 3 to 800 answers to the same prompts.
The retellings show the model honest crowds that all say the same things.
Each shape is one view, and the recipe that `speechplag train` follows fits a model to all of them.
To train on a new kind of batch, yield it from `shapes`; to change a model's features, edit `RECIPES`.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from scripts.data.simulate import lengthened, retelling_exam, same_prompt_exam, with_more_recitation
from speechplag import Detector, Response, Source
from speechplag.classifier import Model
from speechplag.io.banks import read_items, read_sources
from speechplag.io.responses import read_responses
from speechplag.records import Item
from speechplag.training.measuring import PAPER_FAMILIES, View, features_of, measure
from speechplag.training.recipe import Recipe

NOTE = "Learner transcripts and retellings with simulated recitation, in varied bank and cohort sizes."
PREVALENCE = 1 / 43
# With the other features at hand, this one excuses no further quotation.
FEATURES = tuple(name for name in features_of(["passage"]) if name != "beyond_quote_bits")
#: By the name of the model's file.
RECIPES = {
    "default": Recipe("boosted", prevalence=PREVALENCE, features=FEATURES),
    "tree": Recipe("tree", prevalence=PREVALENCE, features=FEATURES),
    "paper": Recipe("tree", prevalence=PREVALENCE, features=features_of(PAPER_FAMILIES)),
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


def in_small_classes(responses: Sequence[Response]) -> list[list[Response]]:
    items = _grouped(responses, lambda response: response.item)
    return [answers[start : start + 12] for answers in items for start in range(0, len(answers) - 7, 12)]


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
    items: Mapping[str, Item] | None = None
    #: Whether to measure the paper's maxima. They rise with the bank, so only banks of its size serve.
    paper: bool = False

    def view(self) -> View:
        detector, views = Detector(self.bank, items=self.items), []
        for batch in (self.batching or together)(self.responses):
            background = detector.fit_background(batch) if self.batching else None
            views.append(measure(detector, batch, background, paper=self.paper))
        return View.joined(views)


def shapes(data: Path) -> Iterator[Shape]:
    responses, bank = read_exam(data)
    honest = [response for response in responses if not response.label]

    def simulated(
        answers: Sequence[Response], sources: int, seed: int, words: int | None = None
    ) -> tuple[list[Response], list[Source]]:
        return same_prompt_exam(
            answers, sources=min(sources, len(answers) // 12), source_words=words, seed=seed
        )

    yield Shape("exam, together", responses, bank, together, paper=True)
    yield Shape("exam, by form", responses, bank, by_form)
    yield Shape("exam, in classes", responses, bank, in_classes)
    yield Shape("exam, alone", responses, bank, paper=True)
    yield Shape("same prompts, together", *simulated(honest, 211, seed=0), together)
    yield Shape("same prompts, alone", *simulated(honest, 211, seed=1))
    yield Shape("large bank, by form", *simulated(honest, 800, seed=2), by_form)
    yield Shape("small bank, in classes", *simulated(honest, 40, seed=3), in_classes)
    yield Shape("tiny bank, alone", *simulated(honest[::2], 3, seed=4))
    yield Shape("short sources, alone", *simulated(honest[::2], 100, seed=5, words=45))
    yield Shape("long answers, alone", *simulated(lengthened(honest), 100, seed=6))
    yield Shape(
        "more recitation, together",
        with_more_recitation(honest, bank, one_in=30, seed=7),
        bank,
        together,
        paper=True,
    )
    yield Shape(
        "more recitation, in small classes",
        with_more_recitation(honest[::2], bank, one_in=30, seed=8),
        bank,
        in_small_classes,
    )
    long_recitations = same_prompt_exam(lengthened(honest), sources=100, longest=300, seed=9)
    yield Shape("long recitations, in classes", *long_recitations, in_classes)
    retellings, stories = read_retellings(data)
    # A dozen retellers with no story given are left out: a few agree as much as people who copy and revise.
    crowds = [*product((together, in_classes), (None, stories), ([], bank))]
    crowds += product([in_small_classes], [stories], ([], bank))
    for seed, (batching, items, others) in enumerate(crowds):
        name = f"retellings {seed}, {batching.__name__}"
        yield Shape(name, *retelling_exam(retellings, others, seed=seed), batching, items)


def read_exam(data: Path) -> tuple[list[Response], list[Source]]:
    responses = read_responses([data / "exam" / "responses.csv"], unpack_to=None, labelled=True).responses
    return responses, read_sources(data / "exam" / "sources.csv")


def read_retellings(data: Path) -> tuple[list[Response], dict[str, Item]]:
    """Each story is a form of its own, so that tuning holds out whole stories."""
    told = read_responses([data / "retellings" / "responses.csv"], unpack_to=None).responses
    return [replace(r, form=r.item, label=0) for r in told], read_items(data / "retellings" / "items.csv")


def fit(name: str, views: Sequence[View]) -> Model:
    """The model of that name, from the responses that were measured for all of its features."""
    recipe = RECIPES[name]
    return recipe.fit(
        [view.select(~np.isnan(view.columns(recipe.features[:1])[:, 0])) for view in views], NOTE
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder with exam/ and retellings/")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the models' files")
    args = parser.parse_args()
    views = [shape.view() for shape in shapes(args.data)]
    for name in RECIPES:
        model = fit(name, views)
        model.save(args.out / f"{name}.json")
        print(f"{name}: {len(model.wording.trees)} trees, threshold {model.threshold:.3f}")


if __name__ == "__main__":
    main()
