"""The values that an input may take."""

import math
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.columns import Column
from ..errors import InputError


@dataclass(eq=False)
class Range:
    """A closed range of numbers. `Trait` and `State` add what agents need."""

    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    default: Any = None
    doc: str = ""
    span: tuple[float, float] | None = None
    above_low: bool = False
    whole: bool = False

    def __post_init__(self) -> None:
        self.low, self.high, self.name = float(self.low), float(self.high), "It"
        if not self.low < self.high:
            raise InputError(f"A range from {self.low:g} to {self.high:g} is empty.")
        if self.span is None and math.isfinite(self.high - self.low):
            self.span = self.low, self.high
        if self.span and not (self.span[0] < self.span[1] and self.covers(self.span).all()):
            raise InputError(f"span is {self.span}; it must rise, and be {self.allowed}.")

    @property
    def allowed(self) -> str:
        """The range in words."""
        low, high = f"{self.low:g}", f"{self.high:g}"
        if self.whole and self.high - self.low == 1:
            return f"{low} or {high}"
        if math.isinf(self.low):
            words = "a finite number" if math.isinf(self.high) else f"{high} or less"
        elif self.above_low:
            words = f"above {low}" + f" and at most {high}" * math.isfinite(self.high)
        else:
            words = f"{low} or more" if math.isinf(self.high) else f"from {low} to {high}"
        return f"a whole number, {words}" if self.whole else words

    def covers(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Say for each value whether it lies between the ends, give or take rounding."""
        low, high = Column("", limits=(self.low, self.high)).tolerated
        values = np.asarray(values, float)
        return (values >= low) & (values <= high)

    def allows(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Say for each value whether the input may take it."""
        values = np.asarray(values, float)
        sound = self.covers(values) & (values > self.low) if self.above_low else self.covers(values)
        return sound & (values == values.round()) if self.whole else sound

    def refusal(self, value: Any, *node: Hashable) -> InputError:
        """Return the error for a value that is not allowed, given to one node or to all."""
        whose = f" of node {node[0]!r}" if node else ""
        value = value.item() if isinstance(value, np.generic) else value
        return InputError(f"{self.name}{whose} is {value!r:.60}; it must be {self.allowed}.")

    def checked(self, value: Any, node: Hashable) -> float:
        """Return one node's value, or refuse it."""
        if not isinstance(value, Real | np.bool_) or not self.allows(float(value)):
            raise self.refusal(value, node)
        return float(value)

    def spanned(self, purpose: str) -> tuple[float, float]:
        """Return the finite range that planes and sliders cover."""
        if self.span is None:
            raise InputError(f"{self.name} is unbounded, so {purpose} needs its span=(low, high).")
        return float(self.span[0]), float(self.span[1])
