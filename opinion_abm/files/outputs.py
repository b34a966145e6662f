"""The folder that a run writes into, and what in it must not be lost."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..studies.checkpoints import Checkpoint
from .jobs import Job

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

    def checkpoint(self, job: Job | None = None) -> Checkpoint:
        """Return the file that holds the result, finished or not."""
        about, parts = (job.attributes, job.parts) if job else ({}, {})
        return Checkpoint(self.folder / _RESULT, about, self.overwrite, _CURE, self.is_begun, parts)

    def check_writable(self) -> None:
        """Refuse a folder that cannot be made or written in."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; --out must name a folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest} cannot be written in; choose another --out.")

    def check_free(self, job: Job | None, in_the_way: Iterable[Path]) -> None:
        """Refuse to replace another result, or users' files. An overview has no job."""
        if self.overwrite:
            return
        checkpoint = self.checkpoint(job)
        if (earlier := checkpoint.stored()) is not None:
            problem = checkpoint.difference(earlier, {}) if job else "holds a different result"
            if problem:
                raise checkpoint.refusal(problem)
        for path in in_the_way:
            raise _refusal(f"{path} is your own file, or one that has been edited")
        reported = earlier is not None or (job is None and any(self.folder.glob(f"*/{_RESULT}")))
        if (self.folder / _REPORT).exists() and not reported:
            raise _refusal(f"{self.folder / _REPORT} is the report of something else")

    def check_still_free(self, in_the_way: Iterable[Path]) -> None:
        """Refuse to replace a file that the user saved while the trials ran."""
        for path in () if self.overwrite else in_the_way:
            raise InputError(
                f"{path} was saved during the run, and the report would replace it. The trials "
                "are kept: move that file, and the same command writes the report."
            )


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem}. {_CURE}")
