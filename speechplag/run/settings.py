"""How a run is scored. The store remembers it, so that a run can be extended or scored again."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from speechplag.asr import AsrSettings


@dataclass(frozen=True, slots=True)
class RunSettings:
    sources: Path | None = None
    items: Path | None = None
    #: A file, or the name of a shipped model.
    model: Path | None = None
    asr: AsrSettings = field(default_factory=AsrSettings)
    thesaurus: bool = False
    #: Whether a response that reads like written text is `scripted`.
    scripted: bool = True
    #: Whether responses are compared with each other.
    cohort: bool = True
    #: Runs of past sittings to compare with as well.
    against: tuple[Path, ...] = ()
    #: How many responses raters can listen to: a count if an int, else a share of the run.
    review_budget: int | float | None = None
    #: The share of responses assumed to be recited; None keeps the model's own.
    prevalence: float | None = None
    xlsx: bool = False

    def __post_init__(self) -> None:
        # A notebook's user types paths as strings.
        for name in ("sources", "items", "model"):
            if isinstance(path := getattr(self, name), str):
                object.__setattr__(self, name, Path(path) if path else None)
        past = [self.against] if isinstance(self.against, str | Path) else self.against
        object.__setattr__(self, "against", tuple(map(Path, past)))

    @property
    def files(self) -> dict[str, Path]:
        """The files that the detector is made from, by what a message calls them."""
        model = None if _is_shipped(self.model) else self.model
        named = {"the bank": self.sources, "the items table": self.items, "the model": model}
        return {what: path for what, path in named.items() if path}

    def to_json(self, run: Path) -> str:
        by_name = {"model": str(self.model)} if _is_shipped(self.model) else {}
        return json.dumps(asdict(self) | by_name, default=lambda path: stored_path(path, run))

    @classmethod
    def from_json(cls, text: str, run: Path) -> RunSettings:
        fields = json.loads(text)
        fields |= {name: run / fields[name] for name in ("sources", "items") if fields[name]}
        if model := fields["model"]:
            is_name = not (run / model).exists() and _is_shipped(model)
            fields["model"] = Path(model) if is_name else run / model
        fields["against"] = tuple(run / path for path in fields["against"])
        fields["asr"] = AsrSettings(**fields["asr"])
        return cls(**fields)


def _is_shipped(model: Path | None) -> bool:
    if model is None:
        return False
    from speechplag.classifier.model import names_shipped_model

    return names_shipped_model(model)


def stored_path(path: Path, run: Path) -> str:
    """Relative inside the run, so that the folder can move, and absolute outside. `run / it` undoes this."""
    path = path.resolve()
    return path.relative_to(run).as_posix() if path.is_relative_to(run) else str(path)
