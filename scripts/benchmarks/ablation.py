"""Measures what each family of features adds, and each way in which common wording is excused.

    python -m scripts.benchmarks.ablation ../shared/data

Features are left out of the default recipe, with quick tuning, and judged on held-out forms and stories.
Mechanisms are switched off one at a time under the shipped model, which has seen these responses, so only
the differences between those lines mean something.
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from scripts.benchmarks.accuracy import clustered, flags_of, held_out
from scripts.data.simulate import same_prompt_exam
from scripts.models.train_default import (
    FEATURES,
    RECIPES,
    Batching,
    Shape,
    in_small_classes,
    read_exam,
    read_retellings,
    shapes,
    together,
)
from speechplag import Response, Source
from speechplag.classifier import load_model
from speechplag.cohort.config import BACKGROUND, CLUSTERING
from speechplag.evaluation.experiments import verdicts_of
from speechplag.lm.given import model_of
from speechplag.lm.utterance import Utterance
from speechplag.records import Item
from speechplag.text.encoding import encode
from speechplag.training.measuring import View

ALIGNED = [name for name in FEATURES if name.endswith("_aligned")]
LEFT_OUT = {
    "nothing": [],
    "BLEU": [name for name in ALIGNED if name.startswith("bleu")],
    "LSA": ["lsa_aligned"],
    "WordNet": [name for name in ALIGNED if name.startswith("wn")],
    "BLEU, LSA and WordNet": ALIGNED,
    "where the match lies": ["body_bits", "source_offset", "response_offset"],
    "topic echo": ["topic_echo"],
}
EMPTY = model_of([encode(["nothing"])])
SWITCHED_OFF = {
    "nothing": nullcontext(),
    "masking the task's text": patch("speechplag.alignment.prompt_mask._quotations", lambda *_: []),
    "models of the task's text and taught phrases": patch.object(
        Utterance, "knowing", lambda self, _: replace(self, given=(EMPTY,))
    ),
    "cheap topic words": patch.object(Utterance, "about", lambda self, _: self),
    "counting convergent items whole": patch(
        "speechplag.cohort.background.BACKGROUND", replace(BACKGROUND, convergent_share=2)
    ),
    "the links' allowance for a quotation": patch(
        "speechplag.cohort.links.CLUSTERING", replace(CLUSTERING, beyond_quotation=-100)
    ),
}


def features(data: Path) -> None:
    view = View.joined([shape.view() for shape in shapes(data)])
    view = view.select(view.scorable)
    for name, left_out in LEFT_OUT.items():
        recipe = replace(
            RECIPES["default"], quick=True, features=tuple(f for f in FEATURES if f not in left_out)
        )
        flags, labels = flags_of(view, held_out([view], recipe.fit)), view.labels
        missed, false_flags = (labels & ~flags).sum(), (flags & ~labels).sum()
        print(f"without {name}: {missed} of {labels.sum()} missed, {false_flags} false flags", flush=True)


def queued(
    responses: Sequence[Response],
    bank: Sequence[Source],
    batching: Batching,
    items: Mapping[str, Item] | None,
) -> str:
    view = Shape("ablation", responses, bank, batching, items).view()
    shared = set().union(*(clustered(batch, items) for batch in batching(responses)))
    found = verdicts_of(load_model(), view).flags | np.isin([r.id for r in view.responses], list(shared))
    return (
        f"{(found & view.labels).sum()} of {view.labels.sum()} caught, {(found & ~view.labels).sum()} honest"
    )


def quoting(
    honest: Sequence[Response], bank: Sequence[Source]
) -> tuple[list[Response], Sequence[Source], Batching, dict[str, Item]]:
    """Each source opens with a prompt of 60 words, and two of the twelve who answer it read that out."""
    items = {source.id: Item(" ".join(source.text.split()[:60])) for source in bank}
    answers = []
    for number, response in enumerate(honest):
        item = bank[number // 12].id
        opening = items[item].text if number % 12 < 2 else ""
        answers.append(replace(response, item=item, transcript=f"{opening} {response.text}"))
    return answers, bank, in_small_classes, items


def mechanisms(data: Path) -> None:
    responses, sources = read_exam(data)
    honest = [response for response in responses if not response.label]
    told, stories = read_retellings(data)
    random.Random(0).shuffle(told)
    bank, rest = [Source(response.id, response.text) for response in told[:30]], told[30:]
    cases = {
        "same prompts": (*same_prompt_exam(honest, sources=211, seed=200), together, None),
        "prompts read out, with items": quoting(honest[:600], sources[:50]),
        "retellings, no items": (rest, bank, together, None),
        "retellings, 12 a class, with items": (rest, bank, in_small_classes, stories),
    }
    for name, switch in SWITCHED_OFF.items():
        Utterance.of.cache_clear()
        with switch:
            print(
                f"without {name}:", "; ".join(f"{n} {queued(*case)}" for n, case in cases.items()), flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder with exam/ and retellings/")
    parser.add_argument("--only", choices=["features", "mechanisms"])
    args = parser.parse_args()
    for part in (features, mechanisms):
        if args.only in (None, part.__name__):
            part(args.data)


if __name__ == "__main__":
    main()
