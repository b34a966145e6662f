"""An agent type's rule, and its machine code for each layout."""

import warnings
from functools import reduce
from typing import Any

from numba.core.errors import NumbaWarning

from . import kernels
from .building import Refused, build, obstacle_in
from .cache import digest, keep, recall
from .columns import Layout
from .reading import Obstacle, Reader, Routine
from .views import BUILT_IN, Access, View

# Methods with a meaning of their own: one returns the new opinion, one the opinion that other
# state amounts to, and one says whether the run may end.
UPDATE, EXPRESS, FINISHED = "update", "express", "finished"


class Rule:
    """The methods that make up a step.

    Parameters
    ----------
    lineage
        The classes, nearest first, in which methods and constants are found.
    columns
        The names of all columns that an agent may have.
    stages
        The methods that every agent runs in each step, in order.
    """

    def __init__(
        self, lineage: tuple[type, ...], columns: frozenset[str], stages: tuple[str, ...]
    ) -> None:
        self.stages = stages
        self._reader = reader = Reader(lineage, columns | BUILT_IN)
        self._routines: dict[str, Routine] = {}
        for name in (*stages, EXPRESS, FINISHED):
            if method := reader.member(name):
                reader.members.add(name)
                self._routines[name] = reader.routine(method)
        self.identity = digest(stages, list(self._routines), reader.facts)
        self.members = frozenset(reader.members)
        self.reads = frozenset().union(*map(self._attributes, self._routines))
        self._kernels: dict[Layout, Any] = {}

    def is_current(self) -> bool:
        """Say whether no method, helper, constant or global has changed since it was read."""
        return self._reader.is_current()

    def has(self, method: str) -> bool:
        return method in self._routines

    @property
    def each_step(self) -> tuple[str, ...]:
        """The stages, and `express` if one of them needs its result."""
        reads_opinion = any("opinion" in self._attributes(n) for n in self._routines)
        return self.stages + (EXPRESS,) * (self.has(EXPRESS) and reads_opinion)

    def _attributes(self, name: str) -> set[str]:
        return {a for routine in self._routines[name].with_helpers() for a in routine.attributes}

    def kernel(self, layout: Layout) -> Any:
        """Return the compiled `kernels.kernel` for a layout, or the `Obstacle` to having one."""
        if self._reader.obstacles:
            return self._reader.obstacles[0]
        if layout not in self._kernels:
            self._kernels[layout] = self._compile(layout)
        return self._kernels[layout]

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
        except MemoryError:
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
            view, stages = View(layout, self._access(name, layout)), self.stages
            number = stages.index(name) if name in stages else 0
            return kernels.sweep(
                view, function(name), name in (UPDATE, EXPRESS), number, len(stages)
            )

        is_finished = kernels.constantly(False)
        if self.has(FINISHED):
            if layout.lanes > 1:
                raise Refused(self._routines[FINISHED].obstacle("trials end at different steps."))
            is_finished = kernels.poll(View(layout, Access()), function(FINISHED))
        take_step = reduce(kernels.in_turn, map(stage, self.each_step))
        express = stage(EXPRESS) if self.has(EXPRESS) else kernels.constantly(True)
        return kernels.kernel(take_step, is_finished, express, identity)

    def _access(self, name: str, layout: Layout) -> Access:
        state = {column.name for column in layout.columns if column.limits} - {"opinion"}
        routines = self._routines[name].with_helpers()
        assigned = sorted(state & {one for routine in routines for one in routine.assigned})
        assigned = [] if name == EXPRESS else assigned
        written = assigned + ["opinion"] * (name in (UPDATE, EXPRESS))
        # A stage that never meets a neighbour may as well write in place.
        return Access(tuple(assigned), tuple(written) if "ties" in self._attributes(name) else ())
