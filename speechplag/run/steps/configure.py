"""Makes the detector that a run's settings describe, and makes those settings the run's own."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.errors import InputError
from speechplag.io.banks import read_items
from speechplag.run.settings import RunSettings
from speechplag.run.steps import calibrate
from speechplag.run.store import Store, stages
from speechplag.run.store.allowances import Allowance, with_allowed
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import digest
from speechplag.version import __version__

if TYPE_CHECKING:
    from speechplag.detector import Detector


@dataclass(slots=True)
class LoadedDetector:
    detector: Detector
    #: Its signature without a background, because a first background leaves earlier verdicts as they are.
    key: str
    #: The settings and the state of their files, which tell when to load again.
    edition: object
    _is_warm: bool = False

    def warm_up(self) -> None:
        """Load now what the detector would load on first use."""
        if self.detector.sources and not self._is_warm:
            self.detector.check_text(self.detector.sources[0].text[:500])
        self._is_warm = True


def check_present(inputs: Sequence[Path], settings: RunSettings) -> None:
    """Catch a mistyped path before any work is done."""
    named = [("the input", path) for path in inputs]
    named += [("the earlier run", path) for path in settings.against]
    for what, path in [*named, *settings.files.items()]:
        if not os.path.lexists(path):
            raise InputError(f"{what} {path} does not exist")


def load(settings: RunSettings, allowed: list[Allowance], before: LoadedDetector | None) -> LoadedDetector:
    from speechplag.classifier import load_model
    from speechplag.detector import Detector

    files = {what: _state_of(path) for what, path in settings.files.items()}
    edition = (files, settings.thesaurus, settings.prevalence, settings.scripted, allowed)
    if before and before.edition == edition:
        return before
    model = load_model(settings.model)
    if settings.prevalence is not None:
        model = model.at(prevalence=settings.prevalence)
    items = with_allowed(read_items(settings.items) if settings.items else {}, allowed)
    detector = Detector(
        settings.sources, model, items, scripted=settings.scripted, thesaurus=settings.thesaurus
    )
    return LoadedDetector(detector, digest(detector.signature), edition)


def _state_of(path: Path) -> list[tuple[Path, int, int]]:
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def adopt(store: Store, settings: RunSettings | None, detector: Detector, *, rescore: bool) -> None:
    """Remember the settings, if any were given, and mark the work that they put out of date."""
    from speechplag.features.extraction import FEATURE_FAMILIES

    items = json.dumps(dict(detector.items), sort_keys=True)
    features = [name for family in FEATURE_FAMILIES.values() for name in family]
    with store.transaction():
        if rescore or store.fact(Fact.ITEMS) != items or store.fact(Fact.PACKAGE) != __version__:
            stages.compare_all_again(store)
        if rescore:
            calibrate.thaw(store)
            stages.score_all_again(store)
        if settings:
            if store.settings.against != tuple(path.resolve() for path in settings.against):
                stages.past_runs_changed(store)
            store.settings = settings
        store.set_fact(Fact.ITEMS, items)
        store.set_fact(Fact.PACKAGE, __version__)
        store.set_fact(Fact.PREVALENCE, detector.model.prevalence)
        store.set_fact(Fact.FEATURE_NAMES, features)
