"""Large arrays inside a JSON model file."""

import base64
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from speechplag.io.modelfile import Part

Number = Literal["<f2", "<f4", "<u8"]


class Base64Array(Part):
    dtype: Number
    shape: tuple[NonNegativeInt, ...]
    #: The array's bytes in base 64.
    data: str = Field(repr=False)

    @classmethod
    def of(cls, array: np.ndarray, dtype: Number) -> Self:
        data = base64.b64encode(array.astype(dtype).tobytes()).decode()
        return cls(dtype=dtype, shape=array.shape, data=data)

    def decoded(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.data, validate=True), self.dtype).reshape(self.shape)

    @model_validator(mode="after")
    def _holds_finite_numbers(self) -> Self:
        if not np.isfinite(self.decoded()).all():
            raise ValueError("an array holds a number that is not finite")
        return self
