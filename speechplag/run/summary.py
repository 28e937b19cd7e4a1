"""What a call did, where the run stands, and what to do next."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

from speechplag.identity import id_key
from speechplag.records import EVERY_ITEM, Status, TaskText
from speechplag.run.settings import RunSettings
from speechplag.run.steps.intake import Intake
from speechplag.run.steps.tables import CANDIDATES, RESULTS, is_users
from speechplag.run.store import Store, results
from speechplag.run.store.facts import Fact

_MEANINGS = {
    Status.FLAGGED: "match a source",
    Status.SHARED: "share wording or a recording with another response",
    Status.SCRIPTED: "read like written text, with no match; weaker evidence",
    Status.CLEAR: "assessed, nothing found",
    Status.UNSCORABLE: "not assessed; the column `reason` says why",
    Status.ERROR: "could not be read",
}
_MOST_LISTED = 5


@dataclass(frozen=True, slots=True)
class Summary:
    folder: Path
    settings: RunSettings
    #: Responses of the whole run, by status.
    counts: Mapping[str, int]
    intake: Intake
    #: Recordings and responses that this call worked on.
    listened: int
    scored: int
    #: The cause for each of this call's inputs that ended as `error`; without inputs, for the whole run's.
    errors: Mapping[str, str]
    #: Files that were passed over, each with its reason.
    skipped: tuple[str, ...]
    to_review: int
    clusters: int
    duplicates: int
    task_texts: tuple[TaskText, ...]
    prevalence: float
    #: Earlier responses that were scored again, because too few had come for a lasting background.
    rescored: int = 0
    #: The least style score that is `scripted`, and the estimated share of such answers if there are enough.
    scripted_threshold: float | None = None
    scripted_share: float | None = None
    #: Items of responses that `--items` does not have, and whether it has any of theirs at all.
    unknown_items: tuple[str, ...] = ()
    any_item_known: bool = True

    def lines(self) -> list[str]:
        total = sum(self.counts.values())
        lines = [f"{counted(total, 'response')} in the run; {self.scored:,} scored now."]
        width = len(f"{total:,}")
        for status, meaning in _MEANINGS.items():
            if self.counts.get(status) or status in (Status.FLAGGED, Status.CLEAR):
                lines.append(f"  {self.counts.get(status, 0):>{width},} {status:<10}  {meaning}")
        return [
            *lines,
            *self._inputs(total),
            *self._findings(),
            *self._basis(),
            *self._items(),
            *self._next_steps(),
        ]

    def _inputs(self, total: int) -> Iterator[str]:
        intake = self.intake
        if intake.ids and total > len(intake.ids):
            yield f"Kept from earlier calls: {counted(total - len(intake.ids), 'response')}."
        if self.rescored:
            yield f"Scored again, with more answers to learn from: {counted(self.rescored, 'response')}."
        if intake.changed:
            yield f"Changed since the last call, and replaced: {counted(intake.changed, 'response')}."
        if intake.archived:
            yield f"No longer found, and kept as they were heard: {counted(intake.archived, 'recording')}."
        if intake.erased:
            yield f"Left out because the speaker was erased: {counted(intake.erased, 'response')}."
        yield from _listed(
            "Could not be read:", [f"{id}: {why}" for id, why in self.errors.items()], _MOST_LISTED
        )
        yield from _listed("Skipped:", self.skipped, len(self.skipped))

    def _findings(self) -> Iterator[str]:
        if self.clusters:
            yield f"Responses that share wording form {counted(self.clusters, 'cluster')} (column `cluster`)."
        if self.duplicates:
            yield f"Given twice: {counted(self.duplicates, 'response')} (column `duplicate_of`)."
        tasks = [
            f'{task.item or "no item"}, {task.speakers:,} speakers: "{shorten(task.text, 200)}"'
            for task in self.task_texts
        ]
        yield from _listed("Probable task text, which links nobody (--items takes the prompts):", tasks, 20)

    def _basis(self) -> Iterator[str]:
        settings = self.settings
        if settings.sources:
            yield f"Bank: {_shown(settings.sources)}"
            yield (
                f"Scores assume a prevalence of {100 * self.prevalence:.3g}% recited responses "
                "(--prevalence changes it)."
            )
        elif settings.cohort:
            yield "There was no bank (--sources), so speakers were only compared with each other."
        else:
            yield "There was nothing to compare with: give --sources, or leave out --no-cohort."
        yield from self._style()
        if settings.against:
            yield f"Earlier runs: {', '.join(map(_shown, settings.against))}."

    def _style(self) -> Iterator[str]:
        if not self.settings.scripted:
            yield "Style was not judged (--scripted turns it on again)."
        elif self.scripted_threshold is not None:
            basis = "a cautious threshold, as there are too few answers to estimate their share"
            if self.scripted_share is not None:
                basis = f"the threshold for an estimated {self.scripted_share:.0%} of such answers"
            yield f"Answers count as scripted from {self.scripted_threshold:.3f}, {basis}."

    def _items(self) -> Iterator[str]:
        if not self.settings.items:
            if self.counts.get(Status.FLAGGED) or self.counts.get(Status.SHARED):
                yield "No prompts were given (--items), so a prompt that was read aloud can count as a match."
        elif self.unknown_items:
            which = (
                "These items match nothing" if self.any_item_known else "No response's item matches anything"
            )
            heading = f"{which} in --items, so the text of every item is allowed in their answers:"
            yield from _listed(heading, self.unknown_items, _MOST_LISTED)
        elif not self.any_item_known:
            yield "No response names an item, so the text of every item in --items is allowed in all answers."

    def _next_steps(self) -> Iterator[str]:
        yield f"Results, strongest first: {_shown(self.folder / RESULTS)}"
        if is_users(candidates := self.folder / CANDIDATES):
            yield f"{_shown(candidates)} is a file of your own. Move it away to get a row for each speaker."
        if self.to_review:
            budget = " within the budget" if self.settings.review_budget else ""
            yield "A match is a reason to listen, not proof."
            yield f"Next, review {counted(self.to_review, 'response')}{budget}:"
        else:
            yield "No response is flagged, shared or scripted. To look through the run:"
        yield f"  speechplag serve {typed(self.folder)}"


def summarize(
    store: Store, intake: Intake, skipped: Sequence[str], *, listened: int, scored: int, rescored: int
) -> Summary:
    given = set(intake.ids)
    style = store.list_fact(Fact.SCRIPTED_THRESHOLD) if store.settings.scripted else None
    threshold, share = style or (None, None)
    known = set(map(id_key, store.items)) - {EVERY_ITEM}
    answered = {id_key(item): item for item in results.items_answered(store) if item} if known else {}
    return Summary(
        folder=store.folder,
        settings=store.settings,
        counts=store.counts(),
        intake=intake,
        listened=listened,
        scored=scored,
        errors={id: reason for id, reason in results.errors(store) if id in given or not given},
        skipped=tuple(skipped),
        **results.totals(store),
        task_texts=store.task_texts,
        prevalence=store.fact(Fact.PREVALENCE),
        rescored=rescored,
        scripted_threshold=threshold,
        scripted_share=share,
        unknown_items=tuple(item for key, item in answered.items() if key not in known),
        any_item_known=not known or not known.isdisjoint(answered),
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def typed(path: Path) -> str:
    """A path as it would be typed into a command."""
    return subprocess.list2cmdline([_shown(path)]) if os.name == "nt" else shlex.quote(_shown(path))


def _shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _listed(heading: str, entries: Sequence[str], most: int) -> Iterator[str]:
    if entries:
        yield heading
        yield from (f"  {entry}" for entry in entries[:most])
    if len(entries) > most:
        yield f"  and {len(entries) - most:,} more"
