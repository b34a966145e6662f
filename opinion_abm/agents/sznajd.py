from typing import Self

from .base import OpinionAgent
from .traits import State


class Sznajd(OpinionAgent):
    """Meets a neighbour and, if they agree, the two persuade all who hear them.

    In random turns, if `x_i = x_j`, then `x_k ← x_i` for each k who hears either. It picks j in
    proportion to `w_ij`. A pair that disagrees does nothing, as in the version for networks by
    Bernardes and others.

    References
    ----------
    Sznajd-Weron and Sznajd (2000), Opinion evolution in closed community. Bernardes, Stauffer and
    Kertész (2002), Election results and the Sznajd model on Barabasi network.
    """

    opinion = State(choices=(0, 1), doc="What it votes for.")
    random_turns = True

    def meet(self, other: Self) -> None:
        if self.opinion == other.opinion:
            for speaker in self, other:
                for listener, _ in speaker.audience:
                    listener.opinion = self.opinion
