"""Asks a user's yes/no function about many runs: compiled where numba can, else in Python."""

import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaWarning
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..errors import InputError
from .building import PASSING_FAULTS, build
from .cache import compiled, digest, inlined, keep, recall
from .columns import Floats
from .reading import Reader
from .source import operands_of


class Asker:
    """Calls `question` with one row of each array, for every run."""

    def __init__(self, question: Callable[..., Any], may_compile: bool) -> None:
        self.question, self.may_compile = question, may_compile
        self._loop: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Asker, (self.question, self.may_compile)

    def __call__(self, arrays: Sequence[Floats]) -> NDArray[np.bool_]:
        arrays = tuple(np.ascontiguousarray(array) for array in arrays)
        if self._loop is None:
            with global_compiler_lock:  # Python 3.11's parser is not safe in two threads at once
                if self._loop is None:
                    self._loop = self.may_compile and self._compile(arrays)
        if self._loop:
            return self._loop(arrays)
        return np.array([self._ask(*rows) for rows in zip(*arrays, strict=True)], bool)

    def _ask(self, *rows: Floats) -> bool:
        answer = self.question(*(row.copy() for row in rows))
        if not isinstance(answer, bool | np.bool_):
            raise InputError(f"A question returned {answer!r:.60}; it must return True or False.")
        return bool(answer)

    def _compile(self, arrays: tuple[Floats, ...]) -> Any:
        if not isinstance(self.question, FunctionType):
            return False
        # Entries of arrays compare to NumPy's Booleans, whose sum is an `or`; numba's is a count.
        if "COMPARE_OP" in operands_of(self.question.__code__, "+", "+="):
            return False
        reader = Reader()
        routine = reader.routine(self.question)
        identity = digest(reader.facts, [array.ndim for array in arrays])
        if reader.obstacles or recall("refusal", identity):
            return False
        question, rows_of = build(routine, identity, in_lanes=False), _rows_of(len(arrays))

        def ask_all(arrays: Any) -> NDArray[np.bool_]:
            answers = np.empty(len(arrays[0]), np.bool_)
            for run in range(len(answers)):
                answers[run] = _a_boolean(question(*rows_of(arrays, run)))
            return answers

        loop = compiled(ask_all, identity)
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                loop.compile((typeof(arrays),))
        except PASSING_FAULTS:
            raise
        except Exception:  # numba raises many kinds for what it cannot compile
            keep(b"refused", "refusal", identity)
            return False
        return loop


def _rows_of(count: int) -> Any:
    """Return the function that takes one run's rows, as copies that a question may sort."""
    if count == 0:
        return inlined(lambda arrays, run: ())
    earlier, last = _rows_of(count - 1), count - 1
    return inlined(lambda arrays, run: earlier(arrays, run) + (arrays[last][run].copy(),))  # noqa: RUF005


@intrinsic
def _a_boolean(typing: Any, value: Any) -> Any:
    return (value(value), lambda c, b, s, args: args[0]) if value == types.boolean else None
