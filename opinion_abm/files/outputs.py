"""The folder that a run writes into, and what in it must not be lost."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from ..errors import InputError
from ..studies.store import load

_RESULT = "results.nc"
_REPORT = "report.html"


@dataclass(frozen=True)
class Output:
    """A folder for results."""

    folder: Path

    @property
    def result(self) -> Path:
        """Where the result is stored."""
        return self.folder / _RESULT

    def check_writable(self) -> None:
        """Refuse a folder that cannot be made or written in."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; --out must name a folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest} cannot be written in; choose another --out.")

    def earlier(self) -> xr.Dataset | None:
        """Return the result that the folder holds, if any."""
        if not self.result.exists():
            return None
        try:
            return load(self.result)
        except InputError as error:
            raise _refusal(f"{self.result} is not a result that can be read") from error

    def earlier_seed(self) -> int | None:
        """Return the seed of the scenario that ran here, so that a repeat need not draw another."""
        earlier = self.earlier()
        try:
            return None if earlier is None else tomllib.loads(earlier.attrs["scenario"])["rng"]
        except (KeyError, tomllib.TOMLDecodeError):
            return None

    def check_free(self, identity: str | None, in_the_way: Iterable[Path]) -> None:
        """Refuse to replace another result, or users' files. An overview has no identity."""
        earlier = self.earlier()
        if earlier is not None and (identity is None or earlier.attrs.get("identity") != identity):
            raise _refusal(
                f"{self.result} holds a different result: the scenario, its seed, a file"
                " that it reads or the rule is not the same"
            )
        for path in in_the_way:
            raise _refusal(f"{path} is your own file, or one that has been edited")
        reported = earlier is not None or (
            identity is None and any(self.folder.glob(f"*/{_RESULT}"))
        )
        if (self.folder / _REPORT).exists() and not reported:
            raise _refusal(f"{self.folder / _REPORT} is the report of something else")

    def check_same(self, result: xr.Dataset) -> None:
        """Refuse other counts than the earlier ones, whose cause an identity could not see."""
        earlier = self.earlier()
        if earlier is not None and not earlier.equals(result):
            raise _refusal(
                f"{self.result} holds other counts for the same scenario: a library has"
                " changed, or some code draws random numbers of its own"
            )


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem}. Choose another --out, or add --overwrite to replace it.")
