"""The folder that a run writes into, and what in it must not be lost."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..studies.checkpoints import Checkpoint

_RESULT = "results.nc"
_REPORT = "report.html"
_CURE = "Choose another --out, or add --overwrite to replace it."


@dataclass(frozen=True)
class Output:
    """A folder for results. With `overwrite`, nothing in it is in the way."""

    folder: Path
    overwrite: bool = False
    #: Whether a later scenario of the same command is unfinished.
    is_begun: bool = False

    def checkpoint(self, attributes: Mapping[str, str] | None = None) -> Checkpoint:
        """Return the file that holds the result, finished or not."""
        return Checkpoint(
            self.folder / _RESULT, attributes or {}, self.overwrite, _CURE, self.is_begun
        )

    def check_writable(self) -> None:
        """Refuse a folder that cannot be made or written in."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; --out must name a folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest} cannot be written in; choose another --out.")

    def check_free(self, identity: str | None, in_the_way: Iterable[Path]) -> None:
        """Refuse to replace another result, or users' files. An overview has no identity."""
        if self.overwrite:
            return
        earlier = self.checkpoint().stored()
        if earlier is not None and (identity is None or earlier.attrs.get("identity") != identity):
            raise self.checkpoint().refusal(
                "holds a different result: the scenario, its seed, a file that it reads, the rule "
                "or the version of opinion-abm is not the same"
            )
        for path in in_the_way:
            raise _refusal(f"{path} is your own file, or one that has been edited")
        reported = earlier is not None or (
            identity is None and any(self.folder.glob(f"*/{_RESULT}"))
        )
        if (self.folder / _REPORT).exists() and not reported:
            raise _refusal(f"{self.folder / _REPORT} is the report of something else")


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem}. {_CURE}")
