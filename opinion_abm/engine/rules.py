"""An agent type's rule, and its machine code for each layout."""

import warnings
from collections.abc import Iterable
from functools import reduce
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaWarning

from . import kernels
from .building import PASSING_FAULTS, Refused, build, obstacle_in
from .cache import digest, keep, recall
from .columns import Layout
from .reading import Obstacle, Reader, Routine
from .rows import LONGEST_ROW
from .views import BUILT_IN, Access, View

# The stage that returns the new opinion, the stage that takes a partner and writes in place, and
# the method that says whether the run may end.
UPDATE, MEET, FINISHED = "update", "meet", "finished"


class Rule:
    """The methods that make up a step.

    Parameters
    ----------
    lineage
        The classes, nearest first, in which methods and constants are found.
    columns
        The names of the columns that a rule may read.
    stages
        The methods that every agent runs in each step, in order.
    measures
        The properties whose values a kernel works out on request.
    """

    @global_compiler_lock  # Python 3.11's parser is not safe in two threads at once
    def __init__(
        self,
        lineage: tuple[type, ...],
        columns: frozenset[str],
        stages: tuple[str, ...],
        measures: tuple[str, ...] = (),
    ) -> None:
        self.stages = stages
        self._reader = reader = Reader(lineage, columns | BUILT_IN)
        self._routines: dict[str, Routine] = {}
        for name in (*stages, FINISHED, *measures):
            if member := reader.member(name):
                reader.members.add(name)
                self._routines[name] = reader.routine(getattr(member, "fget", member))
        self.identity = digest(stages, list(self._routines), reader.facts)
        self.members = frozenset(reader.members)
        self._reads = {
            name: {attribute for one in routine.with_helpers() for attribute in one.attributes}
            for name, routine in self._routines.items()
        }
        self._kernels: dict[Layout, Any] = {}

    def is_current(self) -> bool:
        """Say whether no method, helper, constant or global has changed since it was read."""
        return self._reader.is_current()

    def has(self, method: str) -> bool:
        return method in self._routines

    def reads(self, measures: Iterable[str] = ()) -> set[str]:
        """Return the attributes that a step, and these measures, may read."""
        names = *self.stages, FINISHED, *measures
        return set().union(*(self._reads.get(name, ()) for name in names))

    def kernel(self, layout: Layout) -> Any:
        """Return the compiled `kernels.kernel` for a layout, or the `Obstacle` to having one."""
        if self._reader.obstacles:
            return self._reader.obstacles[0]
        if layout not in self._kernels:
            self._kernels[layout] = self._compile(layout)
        return self._kernels[layout]

    @global_compiler_lock
    def _compile(self, layout: Layout) -> Any:
        identity = digest(self.identity, layout)
        routines = [one for routine in self._routines.values() for one in routine.with_helpers()]
        places = [(r.function.__code__.co_filename, r.obstacle("").line) for r in routines]
        if refusal := recall("refusal", identity, places):
            file, line, reason = refusal.decode().split("\n", 2)
            return Obstacle(file, int(line), reason)
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                return self._assemble(layout, identity)
        except PASSING_FAULTS:
            raise
        except Exception as error:  # numba raises many kinds for what it cannot compile
            obstacle = obstacle_in(error, routines)
        refusal = f"{obstacle.file}\n{obstacle.line}\n{obstacle.reason}".encode()
        keep(refusal, "refusal", identity, places)
        return obstacle

    def _assemble(self, layout: Layout, identity: str) -> Any:
        def function(name: str) -> Any:
            return build(self._routines[name], identity, in_lanes=layout.lanes > 1)

        def stage(name: str) -> Any:
            number = self.stages.index(name) if name in self.stages else 0
            view = View(layout, self._access(name, layout))
            loop = kernels.meetings if name == MEET else kernels.sweep
            return loop(view, function(name), number, len(self.stages))

        if max(column.length for column in layout.columns) > LONGEST_ROW:
            reason = f"rows of over {LONGEST_ROW} entries are left to NumPy; use a coarser grid."
            raise Refused(self._routines[self.stages[0]].obstacle(reason))
        if MEET in self.stages and layout.lanes > 1:
            raise Refused(self._routines[MEET].obstacle("each trial has its own meetings."))
        is_finished = kernels.constantly(False)
        if self.has(FINISHED):
            if layout.lanes > 1:
                raise Refused(self._routines[FINISHED].obstacle("trials end at different steps."))
            is_finished = kernels.poll(View(layout, Access()), function(FINISHED))
        take_step, measure = (
            reduce(kernels.on_request, map(stage, reversed(names)), kernels.constantly(True))
            for names in (self.stages, layout.measures)
        )
        return kernels.kernel(take_step, is_finished, measure, identity)

    def _access(self, name: str, layout: Layout) -> Access:
        if name in layout.measures:
            return Access(result=name)
        state = {column.name for column in layout.columns if column.is_state}
        state -= set() if name == MEET else {"opinion"}
        assigned = tuple(sorted(state & self._assigned(name)))
        later = set().union(*map(self._assigned, self.stages[self.stages.index(name) + 1 :]))
        checked = tuple(one for one in assigned if one not in later and layout.column(one).limits)
        if name == MEET:
            return Access(assigned, checked=checked, in_company=True)
        result = "opinion" if name == UPDATE else None
        # A stage that never meets a neighbour may as well write in place.
        buffered = (*assigned, *filter(None, [result])) if "ties" in self._reads[name] else ()
        return Access(assigned, buffered, checked, result)

    def _assigned(self, name: str) -> set[str]:
        return {one for routine in self._routines[name].with_helpers() for one in routine.assigned}
