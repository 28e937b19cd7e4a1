"""Model files: versioned JSON that is validated when read, so that loading one never runs code."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from speechplag.errors import ModelError
from speechplag.io.atomic_write import atomic_write

LARGEST_FILE_MB = 512


class Part(BaseModel):
    """Anything kept in a model file: frozen, with no unknown fields and only finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ModelFile(Part):
    """A whole file. A subclass names its `FORMAT`, and raises `VERSION` when its fields change."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1
    #: Earlier versions that today's fields read as they are, since all that was added has a default.
    ALSO_READS: ClassVar[tuple[int, ...]] = ()

    def to_json(self) -> str:
        fields = {"format": self.FORMAT, "version": self.VERSION} | self.model_dump(mode="json")
        lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:10]

    def save(self, path: str | Path) -> None:
        """Write the file whole or not at all."""
        with atomic_write(Path(path)) as partial:
            partial.write_bytes(self.to_json().encode())

    @classmethod
    def check_destination(cls, path: str | Path) -> None:
        """Before long work, refuse a path that cannot be saved to, or that holds something else."""
        path = Path(path)
        if path.is_dir():
            raise ModelError(f"{path} is a folder; name a file for the model, such as {path / 'model.json'}")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise ModelError(f"cannot write the model {path}: {folder} is not a folder that can be written")
        if path.is_file() and path.stat().st_size:
            with suppress(ModelError):
                fields = _read_json(path)
                if isinstance(fields, dict) and fields.get("format") == cls.FORMAT:
                    return
            raise ModelError(f"{path} exists and is not such a model, so it is left alone; name another file")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        fields = _read_json(Path(path))
        if not isinstance(fields, dict) or fields.pop("format", None) != cls.FORMAT:
            raise ModelError(f"{path} is not a model of the kind needed here ({cls.FORMAT})")
        version = fields.pop("version", None)
        if isinstance(version, int) and version > cls.VERSION:
            raise ModelError(f"{path} was made by a newer speechplag (model version {version}): upgrade")
        if version != cls.VERSION and version not in cls.ALSO_READS:
            raise ModelError(f"{path} is not of model version {cls.VERSION}: train it again")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "model"
            raise ModelError(f"the model {path} is damaged: {place}: {first['msg']}") from error


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > LARGEST_FILE_MB << 20:
            raise ModelError(f"{path} is too large for a model (over {LARGEST_FILE_MB} MB)")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not a model: it is not valid JSON") from error
