"""The loops around a rule: over agents, over the stages of a step, and over steps."""

from typing import Any

from numba import types

from . import sequences  # noqa: F401  (teaches numba `self.ties`)
from .cache import compiled, inlined
from .turns import begin_turn, close_stage, end_turn, open_stage, put_opinion
from .views import View

# Why a kernel returned.
RAN, FINISHED, UNSOUND = range(3)
# memory, places, start, source, weight, agents, the step reached so far, the step to reach
SIGNATURE = types.UniTuple(types.intp, 2)(
    types.float64[::1],
    types.int64[:, ::1],
    types.int64[::1],
    types.uint32[::1],
    types.float64[::1],
    types.intp,
    types.intp,
    types.intp,
)


def sweep(view: View, rule: Any, gives_opinion: bool, number: int, stages: int) -> Any:
    """Return the stage in which every agent takes a turn at once. It says whether all is sound."""

    def stage(frame: Any, step: int) -> bool:
        everyone = open_stage(view, frame, step, step * stages + number)
        sound = True
        for index in range(frame[-1]):
            agent = begin_turn(everyone, index, index)
            if gives_opinion:
                sound &= put_opinion(agent, rule(agent))
            else:
                rule(agent)
            sound &= end_turn(agent)
        close_stage(everyone, frame[1])
        return sound

    return inlined(stage, _nrt=False)


def poll(view: View, question: Any) -> Any:
    """Return a function that says whether every agent answers yes."""

    def all_agree(frame: Any, step: int) -> bool:
        everyone = open_stage(view, frame, step, 0)
        for index in range(frame[-1]):  # noqa: SIM110  (numba has no generator expressions)
            if not question(begin_turn(everyone, index, index)):
                return False
        return True

    return inlined(all_agree, _nrt=False)


def constantly(answer: bool) -> Any:
    """Return a stage or a poll that does nothing."""
    return inlined(lambda frame, step: answer, _nrt=False)


def in_turn(first: Any, second: Any) -> Any:
    """Return the stage that runs one stage and then, if all is sound, the other."""
    return inlined(lambda frame, step: first(frame, step) and second(frame, step), _nrt=False)


def kernel(take_step: Any, is_finished: Any, express: Any, identity: str) -> Any:
    """Compile the function that advances a run, and returns the step reached and why."""

    def advance(
        memory: Any,
        places: Any,
        start: Any,
        source: Any,
        weight: Any,
        agents: int,
        step: int,
        until: int,
    ) -> tuple[int, int]:
        frame = memory, places, start, source, weight, agents
        status = RAN
        while step < until and status == RAN:
            step += 1
            if not take_step(frame, step):
                return step, UNSOUND
            if is_finished(frame, step):
                status = FINISHED
        return step, status if express(frame, step) else UNSOUND

    dispatcher = compiled(advance, identity, _nrt=False)
    dispatcher.compile(SIGNATURE)
    dispatcher.disable_compile()
    return dispatcher
