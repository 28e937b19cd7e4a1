"""What a model's file says about how the model was made, and how it did."""

from typing import Annotated, Literal

from pydantic import Field

from speechplag.io.modelfile import Part

Outcome = Literal["better", "level", "worse"]


class Comparison(Part):
    """A new model beside the shipped one, on the same held-out responses."""

    cases: int
    honest: int
    caught: int
    false_flags: int
    shipped_caught: int
    shipped_false_flags: int
    #: By F1. A gain that may be chance is "level".
    outcome: Outcome


class Training(Part):
    """What a model was fitted on."""

    #: For a shipped model that was corrected or kept, these two are the shipped model's.
    plagiarized: Annotated[int, Field(gt=0)]
    honest: Annotated[int, Field(gt=0)]
    #: Responses that were given but left out.
    unreadable: int = 0
    unscorable: int = 0
    #: Cases that share no passage with the bank, so that the trees could learn nothing from them.
    unmatched: int = 0
    #: Whether the trees were grown afresh, or are a shipped model's, corrected by decisions or left alone.
    trees: Literal["new", "corrected", "shipped"] = "new"
    #: How the trees and the style model did. None for what `train` did not fit.
    comparison: Comparison | None = None
    style_comparison: Comparison | None = None
    note: str = ""

    @property
    def prevalence(self) -> float:
        return self.plagiarized / (self.plagiarized + self.honest)

    @property
    def recommended(self) -> bool:
        """Whether the model beat the shipped one in some part, and did worse in none."""
        outcomes = {each.outcome for each in (self.comparison, self.style_comparison) if each}
        return "better" in outcomes and "worse" not in outcomes
